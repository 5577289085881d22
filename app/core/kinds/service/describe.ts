import type { Description } from "../../kind.ts";
import { formatPredicate } from "../../predicate.ts";
import { formatDuration, formatNumber, plural } from "../../units.ts";
import { REQUESTS_PER_EXCHANGE } from "./exposure.ts";
import { explainFault, type Fault, liftsAt, lingers, withParameter } from "./faults.ts";
import { formatAmount, subjectOf } from "./parameters.ts";
import { maxTrials } from "./search.ts";
import { landingMs, lingerMs, ownLoad, type Service, type Signal, type Spec, STOP_MS } from "./spec.ts";

/**
 * How long the proxies are watched before the load starts. A count is off by at most one exchange, which over this time
 * is less than the rate that the load must add.
 */
export function idleMs(spec: Spec): number {
  const load = ownLoad(spec);
  if (!load || !spec.faults.some((fault) => "proxy" in fault && fault.min_hits === undefined)) return 0;
  return Math.min(15_000, Math.max(300, (1100 * REQUESTS_PER_EXCHANGE) / load.rate));
}

const withEnv = (env: Record<string, string>) => {
  const pairs = Object.entries(env)
    .sort()
    .map(([name, value]) => `${name}=${value}`);
  return pairs.length > 0 ? ` with ${pairs.join(", ")}` : "";
};

function startStep({ name, command, env, env_file, reroute, ready }: Service): string {
  const files = env_file.length > 0 ? `, reading ${env_file.join(", ")}` : "";
  const routes = Object.entries(reroute)
    .sort()
    .map(([variable, proxy]) => `, pointing ${variable} at the proxy ${proxy}`);
  const probe = typeof ready === "object" && "command" in ready ? `, ready when \`${ready.command}\` succeeds` : "";
  return `Start ${name}: \`${command}\`${withEnv(env)}${files}${routes.join("")}${probe}.`;
}

function signalStep(name: string, { prometheus, http, command, env }: Signal, every: string): string {
  const source = prometheus
    ? `the query ${prometheus.query} at ${prometheus.url}`
    : (http?.url ?? `\`${command}\`${withEnv(env)}`);
  return `Sample ${name} every ${every} from ${source}.`;
}

function loadSteps(spec: Spec): string[] {
  const { load } = spec;
  if (!load) return [];
  if ("command" in load) return [`Keep \`${load.command}\` running as the load${withEnv(load.env)}.`];
  const mix = load.requests.map(({ method, url }) => `${method} ${url}`).join(", ");
  return [`Send ${load.rate} requests a second, each with ${formatDuration(load.timeout)} to finish: ${mix}.`];
}

function faultSteps(spec: Spec): string[] {
  const { faults, windows, search, explore } = spec;
  const explain = (fault: Fault) => explainFault(fault) + (fault.type === "command" ? withEnv(fault.env) : "");
  const span = formatDuration(windows.inject);
  if (explore) return faults.map((fault) => `Alone, for ${span}: ${explain(fault)}.`);
  if (search) {
    const range = `from ${formatAmount(search.unit, search.from)} to ${formatAmount(search.unit, search.to)}`;
    const harshest = faults.map((fault, index) =>
      explain(index === search.fault ? withParameter(fault, search.parameter, search.to) : fault),
    );
    return [
      `Search ${subjectOf(spec)} ${range}, to within ${formatNumber(search.precision * 100)}%, in at most ${maxTrials(search)} trials of up to ${span}.`,
      `At the harshest: ${harshest.join("; ")}.`,
    ];
  }
  return faults.map((fault) => {
    const start = fault.at > 0 ? `After ${formatDuration(fault.at)}, for` : "For";
    return `${start} ${formatDuration(liftsAt(fault, windows.inject) - fault.at)}: ${explain(fault)}.`;
  });
}

function worstCase(spec: Spec): number | null {
  const { setup, services, windows, checks, faults, signals, search, explore, repeat } = spec;
  if (setup.length > 0) return null;
  const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);
  const drain =
    (ownLoad(spec)?.timeout ?? STOP_MS) + Math.max(0, ...Object.values(signals).map(({ timeout }) => timeout));
  const checking = total(checks.map(({ timeout }) => timeout));
  const lifting = 2 * landingMs(spec) + lingerMs(spec);
  const start =
    total(services.map(({ ready_timeout }) => ready_timeout + STOP_MS)) +
    idleMs(spec) +
    windows.warmup +
    windows.baseline;
  // A search or an exploration may have to restart the services for every trial, and an exploration to try each twice.
  const lives = search ? maxTrials(search) : explore ? 2 * faults.length : repeat;
  return Math.round(
    lives * (start + windows.inject + lifting + windows.recovery + 3 * drain + (explore ? 2 : 1) * checking),
  );
}

/** Our own services are named as such, so that an outside host stands out. A proxy's upstream is listed already. */
function targetInWords(target: string): string[] {
  const own = /^(?:https?:\/\/)?\$\{(services|proxies)\.([^.]+)\.address\}(?:$|[/?])/.exec(target);
  if (!own) return [target];
  return own[1] === "services" ? [`${own[2]}, which this study starts`] : [];
}

export function describe(spec: Spec): Description {
  const { proxies, windows, signals, search, explore } = spec;
  const signalEntries = Object.entries(signals).sort(([a], [b]) => (a < b ? -1 : 1));
  const routes = proxies.map(({ name, upstream, remote, listen, protocol }) => {
    const place = remote ? ` in the fault proxy at ${remote}` : listen ? ` on ${listen}` : "";
    return `${name}${place}${upstream ? `, to ${upstream}` : ""} (${protocol})`;
  });
  const steps = [
    ...Object.entries(spec.vars)
      .sort()
      .map(([name, value]) => `In commands, \${vars.${name}} is ${JSON.stringify(value)}.`),
    ...spec.setup.map((command) => `Set up: \`${command}\`.`),
    ...routes.map((route) => `Open the proxy ${route}.`),
    ...spec.services.map(startStep),
    ...loadSteps(spec),
    ...signalEntries.map(([name, signal]) => signalStep(name, signal, formatDuration(spec.interval))),
    `Go on only if, over a baseline of ${formatDuration(windows.baseline)}: ${spec.steady_state.map(formatPredicate).join(", ")}.`,
    ...faultSteps(spec),
    ...(spec.faults.some(lingers) && lingerMs(spec) > 0
      ? [
          `Keep a slowing fault on until the window's last request ends, for at most ${formatDuration(lingerMs(spec))} more.`,
        ]
      : []),
    `${search || explore ? "After each trial, lift" : "Lift"} every fault, and allow ${formatDuration(windows.recovery)} for recovery.`,
    ...spec.checks.map(({ name, command, env }) => `Check "${name}": \`${command}\`${withEnv(env)}.`),
    ...(search || explore ? ["Restart the services whenever they do not recover."] : []),
    ...(spec.repeat > 1 ? [`Do this for ${plural(spec.repeat, "repetition")}, each on fresh services.`] : []),
  ];
  const reached = proxies.flatMap(({ remote, upstream }) => [remote ?? [], upstream ?? []].flat());
  const urls = [
    ...(ownLoad(spec)?.requests ?? []).map(({ url }) => url),
    ...signalEntries.flatMap(([, { prometheus, http }]) => (prometheus ?? http)?.url ?? []),
  ];
  return {
    hypothesis: spec.hypothesis,
    steps,
    targets: [...new Set([...reached, ...urls].flatMap(targetInWords))],
    stop_rules: spec.stop_when.map(formatPredicate),
    worst_case_ms: worstCase(spec),
  };
}
