# In this folder:
#   node shop.mjs &                     the shop waits for its prices, and the run deviates
#   shakedown run slow-prices.yaml
# Start the shop with PRICE_TIMEOUT_MS=100, and it passes. With PRICES_ADDRESS=127.0.0.1:8081 it goes round the
# proxy, and the run is not-exercised.
title: The shop answers in time when prices are slow
description: Delays the price service under load, and measures how fast the error budget burns.

configuration:
  shop: { type: env, key: SHOP_PORT, default: 8080 }
  prices: { type: env, key: PRICES_PORT, default: 8081 }
  proxy: { type: env, key: PROXY_PORT, default: 8082 }
  threshold_ms: 500
  delay_ms: 800

controls:
  - name: fault
    provider:
      type: python
      module: fault_control
      arguments:
        proxies:
          - { name: prices, protocol: tcp, listen: "127.0.0.1:${proxy}", upstream: "127.0.0.1:${prices}" }
  - name: load
    provider:
      type: python
      module: load_control
      arguments: { url: "http://127.0.0.1:${shop}/", rate: 10, connections: 50 }

steady-state-hypothesis:
  title: The error budget lasts
  probes:
    - type: probe
      name: burn-rate
      tolerance: { type: range, range: [0, 14.4] }
      provider:
        type: python
        module: probes
        func: burn_rate
        arguments: { url: "http://127.0.0.1:${shop}/", slo_target: 0.99, latency_threshold_ms: "${threshold_ms}" }

# The fault is still on when the steady state is checked again, since only the rollback lifts it.
method:
  - type: action
    name: slow-prices
    provider:
      type: python
      module: fault_control
      func: set_faults
      arguments:
        faults:
          prices:
            - type: latency
              flow: to-client
              distribution: { type: uniform, min_ms: "${delay_ms}", max_ms: "${delay_ms}" }
  - type: action
    name: hold
    provider: { type: python, module: chaosaddons.utils.idle, func: idle_for, arguments: { duration: 1 } }

rollbacks:
  - type: action
    name: clear
    provider: { type: python, module: fault_control, func: clear_faults }
