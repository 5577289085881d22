name: shop-slow-pricing
hypothesis: The shop gives up on pricing after 300 ms, and answers with its last known prices.
vars:
  pricing: 127.0.0.1:9100 # where the real dependency listens
services:
  shop:
    command: node server.mjs # must listen on $PORT
    env: { PRICING_URL: "http://${proxies.pricing.address}" }
proxies:
  pricing:
    upstream: ${vars.pricing}
    protocol: http
load:
  url: http://${services.shop.address}/products # a route that uses pricing
  rate: 100
  timeout: 3s
steady_state: # placeholders: take yours from an SLO or an alert
  - successRate >= 99
  - p95 <= 1s
faults:
  - { proxy: pricing, type: latency, delay: 1500ms }
windows: { baseline: 4s, inject: 5s, recovery: 8s }
stop_when: [successRate < 20]
