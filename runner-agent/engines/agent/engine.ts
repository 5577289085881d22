import { setMaxListeners } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../../app/core/errors.ts";
import { SETUP_TIMEOUT_S } from "../../../app/core/kinds/agent/describe.ts";
import type { AgentEvents } from "../../../app/core/kinds/agent/events.ts";
import { toleratedFailures } from "../../../app/core/kinds/agent/evidence.ts";
import type { AgentSpec } from "../../../app/core/kinds/agent/schema.ts";
import { homeFolder } from "../../paths.ts";
import { type ContainerId, removeContainer } from "../../sandbox/container.ts";
import { remove } from "../../sandbox/workspace.ts";
import { Workspaces } from "../../sandbox/workspaces.ts";
import type { Engine } from "../engine.ts";
import { Injector } from "./injector.ts";
import { Recorder } from "./recorder.ts";
import { isBaseline, runRepetition } from "./repetition.ts";
import { openSite } from "./site.ts";
import { type Stage, setStage } from "./stage.ts";

export const engine: Engine<AgentSpec, AgentEvents> = {
  async run(spec, context) {
    const { keep } = context.flags;
    const base = keep ? join(homeFolder(), "kept", context.runId) : join(context.scratch, "workspaces");
    const stage = await setStage(spec, context, base);
    const { sandbox, template, verifier, servers } = stage;
    const atOnce = Math.min(spec.parallel, 2 * spec.repeat - 1);
    const workspaces = new Workspaces(template.path, base, atOnce - 1);
    try {
      if (spec.setup) await setUp(stage, spec.setup);
      const facts = { commit: template.commit, verifier: verifier.own, mcp_servers: Object.keys(servers) };
      context.emit("agent.prepared", { sandbox: sandbox.name, ...facts });
      await runAll(stage, workspaces);
    } finally {
      await workspaces.close();
      const spent = keep ? [template.path] : readdirSync(base).map((name) => join(base, name));
      await Promise.all(spent.map(remove));
    }
  },

  undo: (data) => removeContainer(data as ContainerId),
};

/** Runs once, in the template, so that every workspace starts with what it leaves. */
async function setUp(stage: Stage, command: string): Promise<void> {
  const { context, template } = stage;
  const recorder = new Recorder(context, 0, false);
  recorder.seal();
  const site = await openSite(stage, template.path, recorder, new Injector([], 0, 0));
  const cancel = () => recorder.stop("cancelled", "it was cancelled");
  context.signal.addEventListener("abort", cancel);
  if (context.signal.aborted) cancel();
  const { code, stdout, stderr } = await site
    .run({ name: "setup", command, timeoutS: SETUP_TIMEOUT_S })
    .finally(site.close);
  if (code === 0 || context.signal.aborted) return;
  const cause = recorder.stopped?.reason ?? `setup exited ${code}`;
  const output = context.redact(stdout + stderr).slice(-2000);
  throw new Refusal({
    stage: "start",
    type: "setup-failed",
    message: `${cause}. It reaches only the hosts that the study names.\n${output}`,
  });
}

async function runAll(stage: Stage, workspaces: Workspaces): Promise<void> {
  const { spec, context } = stage;
  const stopping = new AbortController();
  const signal = AbortSignal.any([context.signal, stopping.signal]);
  const queue = Array.from({ length: 2 * spec.repeat }, (_, index) => index + 1);
  let spare = toleratedFailures(spec.repeat, spec.min_baseline_pass_rate);
  const errors: unknown[] = [];

  async function runNext(): Promise<boolean> {
    const repetition = queue.shift();
    if (repetition === undefined || signal.aborted) return false;
    try {
      const { stopped, verify_exit_code } = await runRepetition(stage, workspaces, repetition, signal);
      if (isBaseline(repetition) && verify_exit_code) spare--;
      if (stopped?.cause === "limit" || spare < 0) stopping.abort();
    } catch (error) {
      errors.push(error);
      stopping.abort();
    }
    return true;
  }

  // The first baseline runs alone, so that a study that cannot work costs one repetition and injects nothing.
  await runNext();
  setMaxListeners(spec.parallel + 1, signal);
  await Promise.all(
    Array.from({ length: spec.parallel }, async () => {
      while (await runNext());
    }),
  );
  if (errors.length > 0) throw errors[0];
}
