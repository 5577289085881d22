// The `fault` tool's faults and counters, in the terms of our own proxy and back.
import type { NetworkFault } from "../../../../app/core/faults/index.ts";
import type { ChainedFault } from "../../../../app/core/kinds/experiment/network.ts";
import type { Counters, Tally } from "../../../proxy/types.ts";

const uniform = (min: number, max: number) =>
  ({ distribution: "uniform", delay: (min + max) / 2, jitter: (max - min) / 2 }) as const;

function delayOf(shape: Extract<ChainedFault, { type: "latency" }>["distribution"]) {
  if (shape.type === "uniform") return uniform(shape.min_ms, shape.max_ms);
  const distribution = shape.type;
  if (shape.type === "normal") return { distribution, delay: shape.mean_ms, jitter: shape.stddev_ms };
  if (shape.type === "pareto") return { distribution, delay: shape.scale_ms, jitter: 0, shape: shape.shape };
  const { normal_mean_ms: delay, normal_stddev_ms: jitter, pareto_scale_ms: scale } = shape;
  return { distribution, delay, jitter, scale, shape: shape.pareto_shape };
}

export function toProxyFault(fault: ChainedFault, protocol: "tcp" | "udp"): NetworkFault {
  const common = {
    direction: "flow" in fault ? fault.flow : "to-client",
    probability: "probability" in fault ? fault.probability : 1,
    after_calls: 0,
  } as const;
  switch (fault.type) {
    case "latency":
      return { ...common, type: "latency", ...delayOf(fault.distribution), once: protocol === "tcp" };
    case "jitter":
      return { ...common, type: "latency", ...uniform(fault.min_delay_ms, fault.max_delay_ms) };
    case "bandwidth":
      return { ...common, type: "bandwidth", rate: fault.bytes_per_second };
    case "blackhole":
      return { ...common, type: "blackhole" };
    case "connection-reset":
      return { ...common, type: "reset", delay: 0, per: "connection" };
    case "dns":
      return { ...common, type: "dns", case: fault.case, delay: fault.delay_ms ?? 0 };
  }
}

const mean = (total: number, count: number) => (count > 0 ? total / count : 0);

export function statusOf(proxies: (Counters & { protocol: string })[], faults: (Tally & { type: string })[]) {
  function traffic(protocol: string, [begun, sent, received]: [string, string, string]) {
    const total = (key: Exclude<keyof Counters, "last_failure">) =>
      proxies.reduce((sum, proxy) => sum + (proxy.protocol === protocol ? proxy[key] : 0), 0);
    return {
      active: total("active"),
      [begun]: total("connections"),
      active_impacted: total("active_impacted"),
      impacted: total("impacted"),
      completed: total("connections") - total("active") - total("failed"),
      failed: total("failed"),
      [sent]: mean(total("bytes_to_upstream"), total("connections")),
      [received]: mean(total("bytes_to_client"), total("connections")),
    };
  }
  const effect = (type: string, key: Exclude<keyof Tally, "ended">) =>
    faults.reduce((sum, fault) => sum + (fault.type === type ? fault[key] : 0), 0);
  return {
    tcp: traffic("tcp", ["opened", "average_bytes_to_upstream", "average_bytes_to_client"]),
    udp: traffic("udp", ["started", "average_request_bytes", "average_response_bytes"]),
    effects: {
      latency_applications: effect("latency", "delays"),
      average_latency_ms: mean(effect("latency", "delay_ms"), effect("latency", "delays")),
      jitter_applications: effect("jitter", "delays"),
      average_jitter_ms: mean(effect("jitter", "delay_ms"), effect("jitter", "delays")),
      bandwidth_bytes_limited: effect("bandwidth", "bytes"),
      blackhole_activations: effect("blackhole", "hits"),
      connection_resets: effect("connection-reset", "hits"),
      dns_interventions: effect("dns", "hits"),
    },
    last_failure: proxies.find(({ last_failure }) => last_failure)?.last_failure ?? null,
  };
}
