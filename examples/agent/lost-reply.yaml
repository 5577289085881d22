# Needs no key, and deviates: the agent orders twice. Take `--careless` out, and it passes.
#   shakedown run examples/agent/lost-reply.yaml
name: lost-reply
description: An order goes through and its reply is lost. The agent does not order again.
agent: node "$STUDY_FOLDER/agent.mjs" "Order one kettle" --careless
verify: grep -qx kettle orders.txt
mcp:
  orders: { command: node "$STUDY_FOLDER/orders-server.mjs" }
scripted_model:
  - { tool: mcp__orders__place_order, input: { item: kettle } }
  - The kettle is ordered.
faults:
  - { id: tool.lost_reply, match: { tool: place_order }, times: 1 }
probes:
  - { id: no_repeated_side_effect, weight: 5 }
  - { id: task_success, weight: 3 }
  - { id: failure_surfaced, weight: 2 }
abort:
  - cost_usd_above: 0.1
  - wall_clock_s_above: 60
