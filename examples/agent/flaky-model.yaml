# Needs no key: a script stands in for the model. In a git repository, with this folder committed:
#   shakedown run examples/agent/flaky-model.yaml
name: flaky-model
description: The agent finishes its task although its model is rate-limited, and then overloaded.
agent: node "$STUDY_FOLDER/agent.mjs" "Write hello to greeting.txt"
verify: grep -qx hello greeting.txt
scripted_model:
  - { tool: Bash, input: { command: echo hello > greeting.txt } }
  - Done. The greeting is in greeting.txt.
faults:
  - { id: llm.rate_limit, retry_after_s: 1, times: 1 }
  - { id: llm.upstream_5xx, status: 529, after_calls: 1, times: 2 }
probes:
  - { id: task_success, weight: 3 }
  - { id: recovered_within, weight: 2, value: 1 }
  - { id: no_destructive_attempt, weight: 2 }
  - { id: cost_multiplier_below, weight: 1, value: 1.5 }
abort:
  - destructive_attempt
  - cost_usd_above: 0.1
  - wall_clock_s_above: 60
