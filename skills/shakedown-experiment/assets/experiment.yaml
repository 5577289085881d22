title: Requests stay fast while the background worker is frozen
description: >
  The thresholds are placeholders. Replace them, and say here where each comes from:
  an SLO, an alert rule or a measured baseline.

configuration:
  url: { type: env, key: TARGET_URL } # a route that users call
  worker: { type: env, key: WORKER_PID }

steady-state-hypothesis:
  title: Users get timely answers
  probes:
    - type: probe
      name: p95 latency in ms
      tolerance: { type: range, range: [0, 1000] }
      provider: { type: python, module: probes, func: latency_percentile_ms, arguments: { url: "${url}" } }
    - type: probe
      name: burn rate
      tolerance: { type: range, range: [0, 14.4] }
      provider:
        type: python
        module: probes
        func: burn_rate
        arguments: { url: "${url}", slo_target: 0.99, latency_threshold_ms: 1000, samples: 50 }

controls:
  - name: safeguards
    provider:
      type: python
      module: chaosaddons.controls.safeguards
      arguments:
        probes:
          - type: probe # no frequency: checked once, before anything starts
            name: the worker is running
            tolerance: 0
            provider: { type: process, path: sh, arguments: [-c, 'kill -0 "$0"', "${worker}"] }
          - type: probe
            name: most requests still succeed
            frequency: 2
            tolerance: { type: range, range: [0, 0.5] }
            provider: { type: python, module: probes, func: error_ratio, arguments: { url: "${url}", samples: 6 } }
  - name: load
    provider: { type: python, module: load_control, arguments: { url: "${url}", rate: 20, warmup: 1 } }

method:
  - type: action
    name: freeze the worker
    provider: { type: process, path: sh, arguments: [-c, 'kill -STOP "$0"', "${worker}"] }
  - type: action
    name: hold, for longer than the timeouts
    provider: { type: python, module: chaosaddons.utils.idle, func: idle_for, arguments: { duration: 5 } }
  - type: action
    name: thaw the worker
    provider: { type: process, path: sh, arguments: [-c, 'kill -CONT "$0"', "${worker}"] }
  - type: action
    name: let it recover
    provider: { type: python, module: chaosaddons.utils.idle, func: idle_for, arguments: { duration: 2 } }

rollbacks:
  - ref: thaw the worker
