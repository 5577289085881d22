# Checkout waits for its cache however long that takes, so this study deviates.
name: fragile-checkout
hypothesis: Checkout keeps selling when its cache is slow.
services:
  cache:
    command: node cache.mjs
  checkout:
    command: node checkout.mjs
    env:
      CACHE_PORT: ${proxies.cache.port}
    ready: /health
proxies:
  cache:
    upstream: ${services.cache.address}
load:
  url: http://${services.checkout.address}/checkout
  method: POST
  rate: 300
  timeout: 2s
steady_state:
  - successRate >= 99
  - p95 <= 250ms
faults:
  - { proxy: cache, type: latency, delay: 400ms }
windows: { warmup: 500ms, baseline: 2s, inject: 3s, recovery: 3s }
