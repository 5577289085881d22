import { mergeTallies } from "../../load.ts";
import { plural } from "../../units.ts";
import { during, type Stage } from "./evidence.ts";
import { describeFault, type Fault } from "./faults.ts";
import type { Spec } from "./spec.ts";

/** A proxy must carry one exchange for this many requests of the load. */
export const REQUESTS_PER_EXCHANGE = 100;

export interface FaultReport {
  type: string;
  proxy: string | null;
  service: string | null;
  description: string;
  /** Null when it was never armed, or its counter could not be read. */
  hits: number | null;
  /** It provably met real traffic. */
  exercised: boolean;
  detail: string;
}

/** Why the load cannot be shown to go through a proxy, or null if it can. */
export function bypassed(spec: Spec, baseline: Stage, proxy: string): string | null {
  const index = spec.proxies.findIndex(({ name }) => name === proxy);
  const [idle, loaded] = [during(baseline.traffic, "idle")[0], during(baseline.traffic, "baseline")[0]];
  if (!idle || !loaded) return `the traffic through ${proxy} was not counted`;
  const { requests } = mergeTallies(during(baseline.samples, "baseline"));
  const background = ((idle.exchanges[index] ?? 0) * loaded.duration_ms) / idle.duration_ms;
  const carried = Math.max(0, Math.round((loaded.exchanges[index] ?? 0) - background));
  if (carried >= Math.max(1, requests / REQUESTS_PER_EXCHANGE)) return null;
  return (
    `${proxy} carried ${plural(carried, "exchange")} above its idle rate for ${plural(requests, "baseline request")} ` +
    `(point the service at \${proxies.${proxy}.address}, or set min_hits if so little traffic is right)`
  );
}

function doubt(spec: Spec, baseline: Stage, fault: Fault, lift: Stage["lifted"][number] | undefined): string | null {
  if (!lift) return "it was never armed and lifted";
  if (lift.note !== null || lift.hits === null) return lift.note ?? "its hits could not be read";
  if (!("proxy" in fault)) return lift.hits > 0 ? null : "it changed nothing";
  const hit = `it hit ${plural(lift.hits, "time")}`;
  if (fault.min_hits !== undefined)
    return lift.hits >= fault.min_hits ? null : `${hit}, and min_hits is ${fault.min_hits}`;
  const unused = bypassed(spec, baseline, fault.proxy);
  if (unused) return `${hit}, and ${unused}`;
  return lift.hits > 0 ? null : `${hit}, though ${fault.proxy} carried traffic in the baseline`;
}

export function judgeFault(spec: Spec, fault: Fault, index: number, baseline: Stage, trial: Stage): FaultReport {
  const lift = trial.lifted.find((each) => each.fault === index);
  const reason = doubt(spec, baseline, fault, lift);
  const proof = "proxy" in fault ? `it hit ${plural(lift?.hits ?? 0, "time")}` : "it took effect";
  return {
    type: fault.type,
    proxy: "proxy" in fault ? fault.proxy : null,
    service: "service" in fault ? fault.service : null,
    description: describeFault(fault),
    hits: lift?.hits ?? null,
    exercised: reason === null,
    detail: reason ?? proof,
  };
}
