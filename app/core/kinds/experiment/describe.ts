import type { Description } from "../../kind.ts";
import { type Activity, type Control, type Entry, isRef, type Provider } from "./file.ts";
import { expectation } from "./judge.ts";
import { FAULT_CONTROL, LOAD_CONTROL, SAFEGUARDS, safeguardsOf } from "./native.ts";
import { activitiesOf, controlsOf, type ExperimentSpec, HYPOTHESIS, isTyped, probesOf, providersOf } from "./spec.ts";
import { masked } from "./stand-ins.ts";
import { exactJson, spell, truthy } from "./values.ts";

const json = (value: unknown) => (value === undefined ? "" : exactJson(value));
const word = (value: unknown) => (/^[\w@%+=:,./${}-]+$/.test(spell(value)) ? spell(value) : json(value));

function call(provider: Provider): string {
  const { arguments: args } = provider;
  if (provider.type === "python") return `${provider.module}.${provider.func}(${json(args)})`;
  if (provider.type === "http") {
    return [provider.method ?? "GET", provider.url, json(args), provider.headers && `headers ${json(provider.headers)}`]
      .filter(Boolean)
      .join(" ");
  }
  return [provider.path, ...(Array.isArray(args) ? args.map(word) : args ? [args] : [])].join(" ");
}

function step(entry: Entry): string {
  const { tolerance } = entry;
  const pauses = isRef(entry) ? null : entry.pauses;
  const notes = [
    entry.background && "in the background",
    pauses?.before && `after a pause of ${pauses.before} s`,
    pauses?.after && `then a pause of ${pauses.after} s`,
    tolerance !== undefined &&
      `tolerance ${isTyped(tolerance, "probe") ? json(tolerance.provider) : expectation(tolerance)}`,
  ].filter(Boolean);
  const what = isRef(entry) ? `"${entry.ref}", again` : `"${entry.name}": ${call(entry.provider)}`;
  return notes.length > 0 ? `${what} (${notes.join(", ")})` : what;
}

function targetsOf({ provider: { module, arguments: args } }: Control): string[] {
  if (module === LOAD_CONTROL && args?.url) return [spell(args.url)];
  const proxies = module === FAULT_CONTROL && Array.isArray(args?.proxies) ? args.proxies : [];
  return proxies.map((proxy) => `${proxy?.upstream}, through ${proxy?.listen}`);
}

export function describe(frozen: ExperimentSpec): Description {
  const spec = masked(frozen);
  const { experiment, python } = spec;
  const controls = controlsOf(spec);
  const safeguards = controls.flatMap(safeguardsOf);
  const settings = Object.entries({ ...experiment.configuration, ...spec.overrides }).map(([key, value]) => {
    if (isTyped(value, "probe")) return `Set ${key} from ${call((value as Activity).provider)}`;
    return `Set ${key} ${isTyped(value, "env") ? `from the variable ${value.key}` : `to ${json(value)}`}`;
  });
  const others = controls.filter(({ provider }) => provider.module !== SAFEGUARDS);
  const providers = [...activitiesOf(experiment), ...safeguards].flatMap(providersOf);
  const urls = providers.flatMap((provider) => (provider.type === "http" ? provider.url : []));
  return {
    hypothesis: experiment[HYPOTHESIS]?.title ?? null,
    steps: [
      ...(spec.dry ? [`Dry mode "${spec.dry}". Controls and dynamic configuration still run`] : []),
      ...(python ? [`Prepare Python ${[python.version ?? [], python.dependencies].flat().join(", ")}`] : []),
      ...(truthy(spec.env) ? [`Set the environment ${json(spec.env)}`] : []),
      ...settings,
      ...new Set(
        others.map(({ name, provider }) => `Control "${name}": ${provider.module}(${json(provider.arguments)})`),
      ),
      ...(spec.phases.length > 0 ? probesOf(experiment) : []).map(
        (entry) => `Probe (${spec.phases.join(", ")}) ${step(entry)}`,
      ),
      ...experiment.method.map((entry) => `Method ${step(entry)}`),
      ...(experiment.rollbacks ?? []).map((entry) => `Rollback (${spec.rollback_strategy}) ${step(entry)}`),
    ],
    targets: [...new Set([...urls, ...controls.flatMap(targetsOf)])],
    stop_rules: [
      ...safeguards.map((probe) => step(probe) + (probe.frequency ? `, every ${probe.frequency} s` : "")),
      ...(spec.fail_fast ? ["the first check that misses during the method"] : []),
    ],
    worst_case_ms: null,
  };
}
