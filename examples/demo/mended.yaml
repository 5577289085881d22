# The same checkout, but it gives up on the cache after 50 ms and sells at the list price, so this study passes.
name: mended-checkout
hypothesis: Checkout keeps selling when its cache is slow.
services:
  cache:
    command: node cache.mjs
  checkout:
    command: node checkout.mjs
    env:
      CACHE_PORT: ${proxies.cache.port}
      CACHE_TIMEOUT_MS: 50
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
