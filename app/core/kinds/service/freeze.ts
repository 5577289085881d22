import * as z from "zod";
import { conform } from "../../conform.ts";
import { type Document, isRecord } from "../../document.ts";
import { Refusal } from "../../errors.ts";
import type { Frozen, StudyInput } from "../../kind.ts";
import { Fault, liftsAt, withParameter } from "./faults.ts";
import { freezeSearch } from "./parameters.ts";
import { prepare } from "./prepare.ts";
import { checkFaults, checkPredicates, checkProxies, checkReferences, checkSizes } from "./rules.ts";
import { ServiceFile } from "./schema.ts";
import type { ProxySpec, Spec } from "./spec.ts";

const Options = z.strictObject({ explore: z.boolean().default(false) });

const SLOW = { type: "latency", delay: "500ms" };
const ON_STREAMS = [SLOW, ...["reset", "refuse", "stall", "blackhole", "lost_reply"].map((type) => ({ type }))];
const STANDARD_FAILURES = {
  tcp: ON_STREAMS,
  http: [...ON_STREAMS, { type: "error" }],
  udp: [SLOW, { type: "loss", probability: "30%" }, { type: "blackhole" }],
};

/** An exploration brings its own faults. A file's `min_hits` still says how little traffic a proxy rightly carries. */
function standardFailures(proxies: ProxySpec[], { faults, load }: ServiceFile): Fault[] {
  return proxies.flatMap(({ name, protocol }) => {
    const sparse =
      !load || load.command || faults.some((fault) => "proxy" in fault && fault.proxy === name && fault.min_hits);
    return STANDARD_FAILURES[protocol].map((fault) =>
      Fault.parse({ ...fault, proxy: name, min_hits: sparse ? 1 : undefined }),
    );
  });
}

function freezeLoad(document: Document, { load }: ServiceFile): Spec["load"] {
  if (!load) return null;
  const { command, env, url, requests, rate = 100, timeout = 2000, ...shared } = load;
  if (command !== undefined) {
    const stray = Object.keys(load).find((key) => key !== "command" && key !== "env");
    if (stray) throw document.refuse(["load", stray], "a load is either a command or requests. Keep one.");
    return { command, env: env ?? {} };
  }
  if (env) throw document.refuse(["load", "env"], "only a load command takes env.");
  if (url && requests) throw document.refuse(["load", "url"], "give either one url or a list of requests.");
  const list: NonNullable<typeof requests> = requests ?? (url ? [{ url, weight: 1 }] : []);
  if (list.length === 0) throw document.refuse(["load"], "a load needs a url, a list of requests or a command.");
  return {
    rate,
    timeout,
    requests: list.map(
      ({ url, weight, headers, body = shared.body, expect = shared.expect, method = shared.method ?? "GET" }) => {
        const json = typeof body === "object" ? { "content-type": "application/json" } : undefined;
        return {
          url,
          method,
          headers: { ...json, ...shared.headers, ...headers },
          body,
          expect: expect ?? usualExpectation(url, body),
          weight,
        };
      },
    ),
  };
}

/** GraphQL reports a failed query with status 200, so by status alone every outage would pass. */
function usualExpectation(url: string, body: unknown): { lacks: string[] } | undefined {
  const text = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
  const isGraphQL = /\/graphql\b/i.test(url) || /"query"\s*:\s*"\s*(\{|query\b[^"]*\{|mutation\b[^"]*\{)/.test(text);
  return isGraphQL ? { lacks: ['"errors":[{', '"errors": [\n', '"errors": [{'] } : undefined;
}

/** The searched parameter need not be written in its fault, since the search supplies it. */
function withSearchStart(file: Record<string, unknown>): Record<string, unknown> {
  const { search, faults } = file;
  if (!isRecord(search) || !Array.isArray(faults)) return file;
  const index = Number(search.fault ?? 0);
  const fault: unknown = faults[index];
  const placeholder = {
    latency: { delay: 0 },
    slow_close: { delay: 0 },
    bandwidth: { rate: "1B/s" },
    limit_data: { bytes: 1 },
  };
  const needed: unknown = isRecord(fault) && placeholder[fault.type as keyof typeof placeholder];
  if (!isRecord(fault) || !isRecord(needed) || !Object.hasOwn(needed, String(search.parameter))) return file;
  return { ...file, faults: faults.with(index, { ...needed, ...fault }) };
}

export function freeze({ document, vars: given, options }: StudyInput): Frozen<Spec> {
  const flags = Options.safeParse(options);
  if (!flags.success) {
    const message = `A service study takes none of these options: ${Object.keys(options).join(", ")}.`;
    throw new Refusal({ stage: "validation", type: "invalid-option", message });
  }
  const { explore } = flags.data;
  const { value, vars } = prepare(document, given);
  const file = conform(document, ServiceFile, withSearchStart(value));
  checkSizes(document, file);
  checkProxies(document, file);
  checkFaults(document, file);
  const secrets = checkReferences(document, { ...file, vars, faults: explore ? [] : file.faults });

  const { name, setup, signals, interval, windows, accept_weak_exposure, lock, runs_on } = file;
  const proxies = Object.entries(file.proxies).map(([name, proxy]) => ({ name, ...proxy }));
  proxies.sort((a, b) => (a.name < b.name ? -1 : 1));
  // A fault that lasts to the window's end is the same with or without `for`.
  const written = file.faults.map((fault) =>
    liftsAt(fault, windows.inject) === windows.inject ? { ...fault, for: undefined } : fault,
  );
  const search = explore ? null : freezeSearch(document, { ...file, faults: written });
  const faults = written.map((fault, index) =>
    search?.fault === index ? withParameter(fault, search.parameter, search.from) : fault,
  );
  const spec: Spec = {
    ...{ name, vars, setup, proxies, signals, interval, windows, accept_weak_exposure, search, explore },
    hypothesis: file.hypothesis ?? null,
    services: Object.entries(file.services).map(([name, service]) => ({ name, ...service })),
    load: freezeLoad(document, file),
    slo: file.slo ?? null,
    steady_state: checkPredicates(document, file, "steady_state"),
    stop_when: checkPredicates(document, file, "stop_when"),
    faults: explore ? standardFailures(proxies, file) : faults,
    checks: file.checks.map((check) => ({ ...check, name: check.name ?? check.command.slice(0, 200) })),
    repeat: explore ? 1 : file.repeat,
  };
  return { name, spec, secrets, lock, runs_on };
}
