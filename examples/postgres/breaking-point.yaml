# Needs PostgreSQL. The limit is not the 500 ms that one might expect: 20 connections at 200 orders a second
# run out at 100 ms a query.
name: orders-breaking-point
hypothesis: Orders survive 50 ms of database delay.
setup: node -e "require.resolve('pg')" 2>/dev/null || npm install --no-package-lock
services:
  postgres:
    command: node postgres.mjs
    ready: { log: ready to accept connections }
  orders:
    command: node orders.mjs
    env:
      DATABASE_URL: postgres://postgres@${proxies.database.address}/postgres
      RETRY: idempotent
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
  - p95 <= 500ms
faults:
  - { proxy: database, type: latency }
search: { fault: 0, parameter: delay, from: 10ms, to: 2s, precision: 10%, must_hold: 50ms }
windows: { baseline: 2s, inject: 5s, recovery: 8s }
