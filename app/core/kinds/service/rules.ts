import { suggest } from "../../conform.ts";
import type { Document, Path } from "../../document.ts";
import { misfit } from "../../faults/index.ts";
import { canonical } from "../../hash.ts";
import { isLoadSignal, isPercentile, LOAD_SIGNALS } from "../../load.ts";
import type { Predicate } from "../../predicate.ts";
import { formatDuration } from "../../units.ts";
import { liftsAt } from "./faults.ts";
import { mapValues, referencesIn } from "./references.ts";
import type { ServiceFile } from "./schema.ts";

/** Each is a process or a listener, and the plan is read by a person. */
const MOST = 100;
const FIELDS = { proxies: ["address", "host", "port"], services: ["address", "host", "port", "folder"] };
const SINGULAR: Record<string, string> = { service: "services", proxy: "proxies", var: "vars" };

function named(document: Document, path: Path, what: string, name: string, known: object): void {
  if (Object.hasOwn(known, name)) return;
  throw document.refuse(
    path,
    `there is no ${what} "${name}".${suggest(name, Object.keys(known)) || " Declare it first."}`,
  );
}

export function checkSizes(document: Document, file: ServiceFile): void {
  for (const key of ["services", "proxies", "signals", "faults", "checks", "steady_state", "stop_when"] as const) {
    if (Object.keys(file[key]).length > MOST)
      throw document.refuse([key], `this is over the limit of ${MOST} entries.`);
  }
}

/** Checks every reference, and returns the secrets that they name. */
export function checkReferences(document: Document, file: ServiceFile): string[] {
  const secrets: string[] = [];
  mapValues({ ...file, name: "", hypothesis: "" }, (leaf, path) => {
    const [, near = ""] = /\$\{(service|proxy|var)\./.exec(String(leaf)) ?? [];
    if (near) throw document.refuse(path, `\${${near}...} is not known. Did you mean \${${SINGULAR[near]}...}?`);
    for (const reference of referencesIn(String(leaf))) {
      if (reference.scope === "env" && !/^[A-Za-z_]\w*$/.test(reference.name)) {
        throw document.refuse(path, `"${reference.name}" is not the name of an environment variable.`);
      }
      if (reference.scope === "env" || reference.scope === "file") secrets.push(reference.name);
      if (!("field" in reference)) continue;
      const { scope, name, field } = reference;
      named(document, path, scope === "services" ? "service" : "proxy", name, file[scope]);
      if (!FIELDS[scope].includes(field)) {
        throw document.refuse(
          path,
          `\${${scope}.${name}} needs a field, such as .address.${suggest(field, FIELDS[scope])}`,
        );
      }
      const early = path[0] === "setup" || (path[0] === "proxies" && path[2] !== "upstream");
      if (early) throw document.refuse(path, `\${${scope}.${name}.${field}} has no value yet when this is used.`);
    }
    return leaf;
  });
  for (const [name, { reroute }] of Object.entries(file.services)) {
    for (const [key, proxy] of Object.entries(reroute))
      named(document, ["services", name, "reroute", key], "proxy", proxy, file.proxies);
  }
  return secrets;
}

/** What holds a reference is checked by the runner, once it has a value. */
function isAddress(upstream: string): boolean {
  if (upstream.includes("://")) return /^(https?:|\$\{)/i.test(upstream);
  const port = Number(/:(\d+)$/.exec(upstream)?.[1]);
  return upstream.includes("${") || (port >= 1 && port <= 65_535);
}

export function checkProxies(document: Document, { proxies }: ServiceFile): void {
  for (const [name, { upstream, remote, token }] of Object.entries(proxies)) {
    const refuse = (key: string, message: string) => document.refuse(["proxies", name, key], message);
    if (!upstream && !remote) throw refuse("upstream", "this key is required: host:port, or ${services.NAME.address}.");
    if (token && !remote) throw refuse("token", "only a remote proxy takes a token.");
    if (upstream && !isAddress(upstream))
      throw refuse("upstream", "expected host:port, such as 127.0.0.1:6379, or an http(s) URL.");
    if (upstream?.includes(`\${proxies.${name}.`)) throw refuse("upstream", "a proxy cannot be its own upstream.");
  }
}

export function checkFaults(document: Document, { faults, proxies, services, windows }: ServiceFile): void {
  for (const [index, fault] of faults.entries()) {
    const path = ["faults", index];
    const end = liftsAt(fault, windows.inject);
    if (fault.at >= windows.inject || end > windows.inject) {
      const message = `the fault must fit in the inject window of ${formatDuration(windows.inject)}. Lengthen windows.inject.`;
      throw document.refuse([...path, fault.for === undefined ? "at" : "for"], message);
    }
    if ("proxy" in fault) {
      named(document, [...path, "proxy"], "proxy", fault.proxy, proxies);
      const wrong = misfit(fault, proxies[fault.proxy]?.protocol ?? "tcp");
      if (wrong) throw document.refuse([...path, ...wrong.path], wrong.message);
      if ((fault.min_hits ?? 0) > (fault.times ?? Infinity)) {
        throw document.refuse(
          [...path, "min_hits"],
          `it can hit at most ${fault.times} times. Lower min_hits, or raise times.`,
        );
      }
    }
    if (!("service" in fault)) continue;
    named(document, [...path, "service"], "service", fault.service, services);
    const overlaps = faults
      .slice(0, index)
      .some(
        (other) =>
          "service" in other &&
          other.service === fault.service &&
          other.at < end &&
          fault.at < liftsAt(other, windows.inject),
      );
    if (overlaps)
      throw document.refuse(
        path,
        `another fault acts on ${fault.service} at the same time. Part them with at and for.`,
      );
  }
}

function wrongWith(
  { signal, operator, threshold, unit }: Predicate,
  { signals, load, slo }: ServiceFile,
): string | null {
  const builtIn = load !== undefined && load.command === undefined;
  if (Object.hasOwn(signals, signal)) {
    return builtIn && isLoadSignal(signal)
      ? `${signal} is a built-in signal. Give the one under signals another name.`
      : null;
  }
  if (!isLoadSignal(signal)) {
    return `there is no signal "${signal}".${suggest(signal, [...Object.keys(signals), ...(builtIn ? LOAD_SIGNALS : [])]) || " Declare it under signals."}`;
  }
  if (!builtIn) return `${signal} comes from the built-in load. Give load a url, or declare ${signal} under signals.`;
  if (signal === "burnRate" && !slo) return "burnRate needs an objective, such as slo: {target: 99.9, window: 30d}.";
  if (isPercentile(signal) && !unit) return `a duration needs a unit, such as ${signal} ${operator} ${threshold}ms.`;
  if (!isPercentile(signal) && unit) return `${signal} is not a duration. Remove the unit.`;
  if (operator === "==" || operator === "!=") return `compare ${signal} with >=, <=, > or <.`;
  if (signal === "successRate" && operator.startsWith(">") && threshold > 0 && threshold <= 1) {
    return `successRate is in percent, so ${threshold} would accept almost any failure. Did you mean ${Number((threshold * 100).toFixed(6))}?`;
  }
  return null;
}

/** Checks a list of predicates, and gives it without repeats. */
export function checkPredicates(document: Document, file: ServiceFile, key: "steady_state" | "stop_when"): Predicate[] {
  const predicates = file[key].map((written, index) => {
    const { signal, operator, threshold } = written;
    const perfect =
      operator === "==" &&
      !Object.hasOwn(file.signals, signal) &&
      { successRate: 100, errorRate: 0 }[signal] === threshold;
    const predicate: Predicate = perfect ? { ...written, operator: threshold === 0 ? "<=" : ">=" } : written;
    const wrong = wrongWith(predicate, file);
    if (wrong) throw document.refuse([key, index], wrong);
    return predicate;
  });
  return [...new Map(predicates.map((predicate) => [canonical(predicate), predicate])).values()];
}
