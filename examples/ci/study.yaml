name: catalog-database-delay
hypothesis: The catalog keeps answering in time while its database slows down.
services:
  database:
    command: node database.mjs
  catalog:
    command: node catalog.mjs
    env: { DATABASE_URL: "http://${proxies.database.address}" }
proxies:
  database:
    upstream: ${services.database.address}
load:
  url: http://${services.catalog.address}/products
  rate: 150
  timeout: 1s
steady_state:
  - p90 <= 500ms
faults:
  - { proxy: database, type: latency, delay: 100ms }
# A pass rests on must_hold. Without it, a pass needs a sharp edge, which a shared machine can blur.
search: { fault: 0, parameter: delay, from: 50ms, to: 800ms, precision: 20%, must_hold: 50ms }
windows: { warmup: 2s, baseline: 2s, inject: 3s, recovery: 4s }
