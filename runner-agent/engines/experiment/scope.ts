import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../app/core/errors.ts";
import type { ExperimentEvents } from "../../../app/core/kinds/experiment/events.ts";
import type { ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import { isStandIn } from "../../../app/core/kinds/experiment/stand-ins.ts";
import type { Variables } from "../../../app/core/kinds/experiment/substitute.ts";
import type { Values } from "../../../app/core/kinds/experiment/values.ts";
import type { Interruption } from "../../../app/core/outcome.ts";
import { FILE_SECRET } from "../../../app/core/plan.ts";
import { looksSecret } from "../../jobs/secrets.ts";
import type { UndoContext } from "../engine.ts";
import type { Network } from "./controls/fault.ts";
import { Python } from "./python/client.ts";
import { readDotenv } from "./settings.ts";

export type Host = Omit<UndoContext<ExperimentEvents>, "mounts" | "hidden">;

/** All that a provider needs, in a run, in a watchdog or in `validate`. */
export interface Scope extends Variables {
  spec: ExperimentSpec;
  host: Host;
  cwd: string;
  /** The whole environment of activities. Python code can change it for those that follow. */
  env: Record<string, string>;
  /** The configuration that the file itself spells out. No other value may be read as shell code. */
  written: Values;
  python: Python;
  network?: Network;
  interrupt(cause: Interruption): void;
}

/** A foreseen failure: the activity is `failed`, and the run goes on. */
export class ActivityFailed extends Error {
  readonly trace: string[];

  constructor(message: string, trace = [`chaoslib.exceptions.ActivityFailed: ${message}\n`]) {
    super(message);
    this.trace = trace;
  }
}

export const invalid = (type: string, message: string) => new Refusal({ stage: "validation", type, message });

export const allowUrl = (host: Host, { hostname, port, protocol }: URL) =>
  host.allowTarget(hostname.replace(/^\[|\]$/g, ""), Number(port) || (protocol === "https:" ? 443 : 80));

/** Node fires a longer timer at once. */
export const millis = (seconds: number) => Math.min(seconds * 1e3, 2 ** 31 - 1);
export const wait = (seconds: number, signal?: AbortSignal) => sleep(millis(seconds), undefined, { signal });

export async function openScope(
  spec: ExperimentSpec,
  host: Host,
  cwd: string,
  interrupt: Scope["interrupt"] = () => {},
) {
  const env = { ...host.env };
  for (const [name, frozen] of Object.entries(spec.env)) {
    // A runner's environment is its operator's to choose, but for what the plan shows in full.
    const file = isStandIn(frozen) && host.local && frozen.$secret.slice(FILE_SECRET.length).replace(/#[^#]*$/, "");
    const value = file ? (await readDotenv(resolve(host.folder, file)))[name] : frozen;
    if (typeof value !== "string")
      throw invalid("InvalidExperiment", `${name} is no longer in its var file. Scope the study again.`);
    if (looksSecret(name, value)) host.conceal(value);
    env[name] = value;
  }
  const place = { host, cwd, env, interrupt };
  const scope: Scope = {
    ...place,
    spec,
    configuration: {},
    secrets: {},
    written: {},
    python: new Python(spec.python, place),
  };
  return scope;
}
