# Needs PostgreSQL. Every request succeeds, yet this study deviates: the retry writes some orders twice.
name: orders-naive-retry
hypothesis: No order is doubled when the database's reply to a write is lost.
setup: node -e "require.resolve('pg')" 2>/dev/null || npm install --no-package-lock
services:
  postgres:
    command: node postgres.mjs
    ready: { log: ready to accept connections }
  orders:
    command: node orders.mjs
    env:
      DATABASE_URL: postgres://postgres@${proxies.database.address}/postgres
      RETRY: naive
    ready: /health
proxies:
  database:
    upstream: ${services.postgres.address}
load:
  url: http://${services.orders.address}/orders
  method: POST
  rate: 200
  timeout: 2s
steady_state:
  - successRate >= 99
faults:
  - { proxy: database, type: lost_reply, match: { contains: INSERT }, probability: 2% }
windows: { baseline: 2s, inject: 4s, recovery: 4s }
checks:
  - name: no order is doubled
    command: node check-orders.mjs
    env:
      DATABASE_URL: postgres://postgres@${services.postgres.address}/postgres
