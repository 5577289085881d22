# Needs redis-server.
#   shakedown run slow-cache.yaml                          passes
#   shakedown run slow-cache.yaml --var cache_timeout=900  deviates
#   shakedown explore slow-cache.yaml                      tries the standard failures
name: checkout-slow-cache
hypothesis: Checkout keeps selling when Redis is slow.
vars:
  cache_timeout: 50
setup: node -e "require.resolve('redis')" 2>/dev/null || npm install --no-package-lock
services:
  redis:
    command: redis-server --bind 127.0.0.1 --port $PORT --save ""
  checkout:
    command: node checkout.mjs
    env:
      REDIS_URL: redis://${proxies.cache.address}
      CACHE_TIMEOUT_MS: ${vars.cache_timeout}
    ready: /health
proxies:
  cache:
    upstream: ${services.redis.address}
load:
  url: http://${services.checkout.address}/checkout
  method: POST
  rate: 300
  timeout: 1s
steady_state:
  - successRate >= 99
  - p95 <= 250ms
faults:
  - { proxy: cache, type: latency, delay: 400ms }
windows: { baseline: 3s, inject: 5s, recovery: 5s }
