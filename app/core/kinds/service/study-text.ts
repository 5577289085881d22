import { stringify } from "yaml";
import { isRecord } from "../../document.ts";
import { writeFault } from "../../faults/index.ts";
import { formatPredicate } from "../../predicate.ts";
import { describeFault, type Fault } from "./faults.ts";
import { mapValues, replaceReferences } from "./references.ts";
import { ownLoad, type Spec } from "./spec.ts";

const duration = (ms: number) =>
  ms % 864e5 === 0 && ms > 0 ? `${ms / 864e5}d` : ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`;

/** Without what is absent, empty or as in `defaults`. */
function lean(written: object, defaults: Record<string, unknown> = {}): Record<string, unknown> {
  const empty = (value: unknown) => (isRecord(value) || Array.isArray(value)) && Object.keys(value).length === 0;
  return Object.fromEntries(
    Object.entries(written).filter(
      ([key, value]) => value != null && (key === "body" || !empty(value)) && value !== defaults[key],
    ),
  );
}

const byName = <Item extends { name: string }>(items: Item[], write: (item: Omit<Item, "name">) => object) =>
  Object.fromEntries(items.map(({ name, ...item }) => [name, write(item)]));

function writeLoad(spec: Spec): object | null {
  const load = ownLoad(spec);
  if (!load) return spec.load && lean(spec.load);
  const requests = load.requests.map((request) => lean(request, { method: "GET", weight: 1 }));
  const one = requests.length === 1 && !requests[0]?.weight;
  return { ...(one ? requests[0] : { requests }), rate: load.rate, timeout: duration(load.timeout) };
}

/** A study file with the one fault of an exploration's finding. It belongs beside the explored file. */
export function reproduction(spec: Spec, fault: Fault): string {
  if (!("proxy" in fault)) throw new Error("An exploration tries only faults on proxies.");
  const { vars, setup, slo, windows, accept_weak_exposure } = spec;
  const timed = <Item extends { timeout: number }>(item: Item, usual: string) =>
    lean({ ...item, timeout: duration(item.timeout) }, { timeout: usual });
  const usual = {
    direction: "to-client",
    probability: 1,
    after_calls: 0,
    jitter: "0ms",
    delay: "0ms",
    distribution: "uniform",
  };
  const file = {
    name: `${spec.name.slice(0, 100)}-${fault.proxy}-${fault.type}`,
    hypothesis: `The steady state holds under ${describeFault(fault)}.`,
    vars,
    setup,
    services: byName(spec.services, (service) =>
      lean({ ...service, ready_timeout: duration(service.ready_timeout) }, { ready: "port", ready_timeout: "30s" }),
    ),
    proxies: byName(spec.proxies, (proxy) => lean(proxy, { protocol: "tcp" })),
    load: writeLoad(spec),
    signals: Object.fromEntries(Object.entries(spec.signals).map(([name, signal]) => [name, timed(signal, "5s")])),
    interval: duration(spec.interval),
    slo: slo && { target: slo.target, window: duration(slo.window) },
    steady_state: spec.steady_state.map(formatPredicate),
    stop_when: spec.stop_when.map(formatPredicate),
    faults: [lean({ proxy: fault.proxy, ...writeFault(fault), min_hits: fault.min_hits }, usual)],
    windows: Object.fromEntries(
      (["warmup", "baseline", "inject", "recovery"] as const).map((key) => [key, duration(windows[key])]),
    ),
    checks: spec.checks.map((check) => timed(check, "60s")),
    accept_weak_exposure,
  };

  const exported = new Map<string, string>();
  const variableFor = (secret: string, part: number) => {
    const name = `${secret
      .replace(/^file:#\//, "")
      .replace(/\W+/g, "_")
      .toUpperCase()}${part > 0 ? `_${part}` : ""}`;
    exported.set(name, secret.replace(/^file:#/, ""));
    return `\${env.${name}}`;
  };
  const shareable = mapValues(lean(file, { interval: "1s", accept_weak_exposure: false }), (leaf) =>
    typeof leaf === "number"
      ? leaf
      : replaceReferences(leaf, (ref) => (ref.scope === "file" ? variableFor(ref.name, ref.part) : undefined)),
  );
  const notes = [...exported].map(
    ([name, place]) => `# Export ${name}: the secret that the explored file has at ${place}.\n`,
  );
  return notes.join("") + stringify(shareable, { lineWidth: 0 });
}
