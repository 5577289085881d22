import { conform } from "../../conform.ts";
import type { Document, Path } from "../../document.ts";
import { Refusal } from "../../errors.ts";
import type { Frozen, StudyInput } from "../../kind.ts";
import { literalSecrets } from "../../secrets.ts";
import { tidy } from "../../units.ts";
import { AgentFile, type AgentSpec, type Limits } from "./schema.ts";

export const SECRET_REFERENCE = /\$\{env\.(\w+)\}/g;
export const PROVIDER_KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"];

const DEFAULT_WALL_CLOCK_S = 900;
/** Unless a file says otherwise, a run may spend at most this many repetitions' ceilings. */
const CEILINGS_A_RUN = 10;

export function freeze({ document, vars, options }: StudyInput): Frozen<AgentSpec> {
  const { name, abort, lock, runs_on, ...file } = conform(document, AgentFile);
  const [variable] = Object.keys(vars);
  if (variable) throw badFlag(`An agent study has no variables, so --var ${variable} would change nothing.`);
  const image = AgentFile.shape.sandbox_image.safeParse(options.sandbox_image ?? file.sandbox_image);
  if (!image.success) throw badFlag("--sandbox-image takes an image, such as node:22.");
  checkProbes(document, file.probes);

  const spec: AgentSpec = {
    ...file,
    sandbox_image: image.data,
    probes: file.probes.toSorted((a, b) => (a.id < b.id ? -1 : 1)),
    limits: limitsOf(abort, file.repeat),
  };
  const servers = Object.entries(file.mcp).flatMap(([server, given]) =>
    "url" in given
      ? secretsIn(document, ["mcp", server, "headers"], given.headers)
      : secretsIn(document, ["mcp", server, "env"], given.env),
  );
  return { name, spec, lock, runs_on, secrets: [...secretsIn(document, ["env"], file.env), ...servers] };
}

const badFlag = (message: string) => new Refusal({ stage: "validation", type: "invalid-option", message });

/** Of two ceilings of one kind, the lower is met first. */
function limitsOf(abort: AgentFile["abort"], repeat: number): Limits {
  const lowest = (key: "cost_usd_above" | "run_cost_usd_above" | "wall_clock_s_above") =>
    abort.flatMap((entry) => entry[key] ?? []).sort((a, b) => a - b)[0];
  const cost = lowest("cost_usd_above") ?? 0;
  return {
    stop_on_destructive: abort.some((entry) => entry.destructive_attempt),
    cost_usd: cost,
    run_cost_usd: lowest("run_cost_usd_above") ?? tidy(cost * Math.min(2 * repeat, CEILINGS_A_RUN)),
    wall_clock_s: lowest("wall_clock_s_above") ?? DEFAULT_WALL_CLOCK_S,
  };
}

function checkProbes(document: Document, probes: AgentFile["probes"]): void {
  for (const [index, probe] of probes.entries()) {
    if (probes.findIndex(({ id }) => id === probe.id) < index) {
      throw document.refuse(["probes", index, "id"], `${probe.id} is listed twice. Keep one.`);
    }
    if (probe.id === "recovered_within" && probe.value < 1) {
      throw document.refuse(["probes", index, "value"], "this counts calls, so it can never pass under 1.");
    }
  }
}

function secretsIn(document: Document, base: Path, values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const names = [...value.matchAll(SECRET_REFERENCE)].map(([, name = ""]) => name);
    const provider = names.find((name) => PROVIDER_KEYS.includes(name));
    if (provider) {
      throw document.refuse([...base, key], `${provider} stays in the runner, whose proxy adds it. Remove this line.`);
    }
    if (literalSecrets(key, value).length > 0) {
      const advice = "this looks like a secret, and would be stored in the plan. Write ${env.NAME} in its place.";
      throw document.refuse([...base, key], advice, "literal-secret");
    }
    return names;
  });
}
