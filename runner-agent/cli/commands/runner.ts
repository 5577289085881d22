import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { suggest } from "../../../app/core/conform.ts";
import { KIND_NAMES, type KindName } from "../../../app/core/plan.ts";
import { LEASE_MS } from "../../../app/core/protocol.ts";
import type { Flags } from "../../engines/engine.ts";
import { isTargetRule, type Policy } from "../../jobs/policy.ts";
import { recoverAbandoned } from "../../jobs/recover.ts";
import { work } from "../../jobs/work.ts";
import { listFlag } from "../../list-flag.ts";
import { bubblewrap } from "../../sandbox/confine.ts";
import type { Handler } from "../command.ts";
import { serverOf, withControlPlane } from "../connect.ts";
import { usage } from "../failure.ts";
import { wholeFlag, wordsFlag } from "../options.ts";
import { graceAfter, refuseSuspension, stopSignal } from "../signals.ts";

/** A stopped runner tries this long to deliver: time for its children's grace, and a little more. */
const LINGER_MS = 15_000;

const runner: Handler = async ({ flags, out }) => {
  if (!serverOf(flags))
    throw usage("A runner needs a server. Give --server URL, and a runner token in SHAKEDOWN_TOKEN.");
  const policy = policyOf(flags);
  // A runner that cannot sandbox would claim runs only to fail them.
  if (policy.sandbox) bubblewrap();
  const jobs = wholeFlag(flags, "jobs", 1, 100) ?? 1;
  const name = String(flags.name ?? hostname());
  const identity = { id: randomUUID(), name, labels: wordsFlag(flags.label), kinds: policy.kinds };
  const log = (line: string) => out.say(`${new Date().toISOString()} ${line}`);

  const signal = stopSignal(out);
  refuseSuspension(out);
  const drain = new AbortController();
  signal.addEventListener("abort", () => drain.abort());
  process.on("SIGUSR2", () => {
    log("Draining: no more runs are taken.");
    drain.abort();
  });

  await withControlPlane(flags, async (plane) => {
    const sweep = () => recoverAbandoned(plane, AbortSignal.timeout(5_000));
    await sweep();
    const sweeping = setInterval(() => sweep().catch(({ message }) => log(message)), LEASE_MS / 6);
    log(`Runner ${name} takes ${policy.kinds.join(", ")} studies from ${plane.server}.`);
    const giveUp = graceAfter(signal, LINGER_MS);
    await work({ plane, runner: identity, policy, jobs, signal, drain: drain.signal, giveUp, log });
    clearInterval(sweeping);
  });
  out.result({ runner: name, stopped: true }, "");
  return 0;
};
export default runner;

function policyOf(flags: Flags): Policy {
  const kinds = wordsFlag(flags.kinds) as KindName[];
  const unknown = kinds.find((kind) => !KIND_NAMES.includes(kind));
  if (unknown) throw usage(`--kinds: "${unknown}" is not known.${suggest(unknown, KIND_NAMES)}`);
  const mounts = listFlag(flags.mount).map((path) => resolve(path));
  const missing = mounts.find((path) => !existsSync(path));
  if (missing) throw usage(`--mount: there is no ${missing}.`);
  const targets = wordsFlag(flags.allowTarget);
  const malformed = targets.find((rule) => !isTargetRule(rule));
  if (malformed) throw usage(`--allow-target: write "${malformed}" as host, host:port, *.domain or 10.0.0.0/8.`);
  return {
    kinds: kinds.length > 0 ? kinds : [...KIND_NAMES],
    env: wordsFlag(flags.allowEnv),
    repositories: listFlag(flags.allowRepo),
    targets,
    mounts,
    sandbox: flags.sandbox !== "none",
  };
}
