title: The shop answers while pricing is slow
description: The service is already running, and has been pointed at the proxy's address.

configuration:
  url: { type: env, key: TARGET_URL }
  proxy: { type: env, key: PROXY }
  pricing: { type: env, key: PRICING }

controls:
  - name: proxies
    provider:
      type: python
      module: fault_control
      arguments:
        run_dir: runs/slow-pricing
        proxies: [{ name: pricing, protocol: tcp, listen: "${proxy}", upstream: "${pricing}" }]

steady-state-hypothesis:
  title: Products are listed
  probes:
    - { type: probe, name: the route answers, tolerance: 200, provider: { type: http, url: "${url}", timeout: 2 } }

method:
  - type: action
    name: slow every reply
    provider:
      type: python
      module: fault_control
      func: set_faults
      arguments:
        faults:
          pricing: [{ type: jitter, flow: to-client, min_delay_ms: 2500, max_delay_ms: 3000, probability: 1 }]
  - type: action
    name: hold
    provider: { type: python, module: chaosaddons.utils.idle, func: idle_for, arguments: { duration: 5 } }
  - type: probe
    name: traffic met the fault
    provider: { type: python, module: fault_control, func: ensure_traffic_impacted }
  - type: action
    name: clear
    provider: { type: python, module: fault_control, func: clear_faults }
  - type: action
    name: let it recover
    provider: { type: python, module: chaosaddons.utils.idle, func: idle_for, arguments: { duration: 2 } }

rollbacks:
  - ref: clear
