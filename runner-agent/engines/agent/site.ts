import { randomBytes, randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { Refusal } from "../../../app/core/errors.ts";
import type { Running } from "../../sandbox/sandbox.ts";
import type { Mount } from "../../sandbox/view.ts";
import { remove } from "../../sandbox/workspace.ts";
import { egressProxy } from "./egress/proxy.ts";
import { openEndpoint } from "./endpoint.ts";
import { harnessEnv, homeFiles } from "./harnesses.ts";
import type { Injector } from "./injector.ts";
import { writeFiles } from "./kit.ts";
import { INSIDE, type Job } from "./layout.ts";
import { Purse } from "./model/budget.ts";
import { modelProxy } from "./model/proxy.ts";
import type { Recorder } from "./recorder.ts";
import type { Stage } from "./stage.ts";
import { toolGate } from "./tools/gate.ts";
import type { Launch } from "./tools/mcp.ts";

export interface Task {
  name: string;
  command: string;
  timeoutS: number;
  /** Files of the workspace that it cannot change. */
  readOnly?: string[];
}

export interface Result {
  /** Null when it was stopped. */
  code: number | null;
  /** The end of each. Not redacted. */
  stdout: string;
  stderr: string;
}

const MOST_OUTPUT = 64 * 2 ** 20;
const KEPT_OUTPUT = 256_000;

/** One workspace with its endpoint, on which commands run in turn, each in a sandbox and a home of its own. */
export async function openSite(stage: Stage, workspace: string, recorder: Recorder, injector: Injector) {
  const { spec, context, sandbox, servers } = stage;
  const scene = { spec, context, injector, recorder, policy: stage.policy };
  const folder = join(context.scratch, randomUUID().slice(0, 8));
  const names = Object.keys(servers);
  const token = `sandbox-${randomBytes(16).toString("hex")}`;
  const jobs = new Map<string, Job>();
  const running = new Set<Running>();

  function start(name: string, command: string, { env = {}, readOnly = [] as string[], input = false }) {
    const ticket = randomUUID();
    const gateway = stage.authority !== null;
    jobs.set(ticket, { command, env: { ...harnessEnv(names, token), ...stage.env, ...env }, gateway });
    writeFiles(join(folder, ticket), homeFiles(names));
    const mounts: Mount[] = [
      ...stage.mounts,
      { access: "write", at: INSIDE.home, from: join(folder, ticket) },
      { access: "write", at: INSIDE.workspace, from: workspace },
      { access: "read", at: dirname(INSIDE.socket), from: join(folder, "run") },
      ...readOnly.map(
        (file): Mount => ({ access: "read", at: join(INSIDE.workspace, file), from: join(stage.template.path, file) }),
      ),
    ];
    const node = [`${INSIDE.kit}/inside.mjs`, "run", ticket];
    const cell = sandbox.start({
      name,
      node,
      cwd: INSIDE.workspace,
      mounts,
      lowPorts: gateway,
      input: input || undefined,
    });
    let ending: Promise<void> | undefined;
    const once: Running = { child: cell.child, end: () => (ending ??= cell.end()) };
    running.add(once);
    return { ...once, started: () => !jobs.has(ticket) };
  }

  const launch: Launch = (name, { command, env }) => {
    const cell = start(`the MCP server ${name}`, command, { env, input: true });
    void cell.child.exited.then(({ code, stderr }) => {
      const message = `The MCP server ${name} exited ${code}: ${stderr.trim().slice(-500)}`;
      if (code && code < 128) context.emit("run.warning", { code: "mcp-server-failed", message });
    });
    return cell;
  };
  const endpoint = await openEndpoint(join(folder, "run"), {
    model: modelProxy(scene, stage.upstream, [new Purse("repetition", spec.limits.cost_usd), stage.purse]),
    gate: toolGate(scene),
    egress: egressProxy(scene, stage.authority),
    mcp: names.length > 0 ? (await import("./tools/mcp.ts")).mcpProxy(scene, servers, launch) : null,
    jobs,
  });

  async function endAll(): Promise<void> {
    await endpoint.hangUp();
    await Promise.all([...running].map((cell) => cell.end()));
    running.clear();
  }

  return {
    /** When it resolves, nothing is left running on the workspace. */
    async run({ name, command, timeoutS, readOnly }: Task): Promise<Result> {
      if (recorder.stopped) return { code: null, stdout: "", stderr: "" };
      const cell = start(name, command, { readOnly });
      const output = { stdout: "", stderr: "" };
      let size = 0;
      for (const stream of ["stdout", "stderr"] as const) {
        cell.child.process[stream]?.setEncoding("utf8").on("data", (text: string) => {
          output[stream] += text;
          if (output[stream].length > 2 * KEPT_OUTPUT) output[stream] = output[stream].slice(-KEPT_OUTPUT);
          size += text.length;
          if (size > MOST_OUTPUT) recorder.stop("limit", `${name} printed over 64 MiB`);
        });
      }
      const timer = setTimeout(
        () => recorder.stop("limit", `${name} ran for over its limit of ${timeoutS} s`),
        timeoutS * 1000,
      );
      const stop = () => void cell.end().catch(() => {});
      recorder.signal.addEventListener("abort", stop);
      const { code } = await cell.child.exited;
      clearTimeout(timer);
      recorder.signal.removeEventListener("abort", stop);
      await endAll();
      if (!cell.started() && !recorder.stopped) {
        const needs = sandbox.sharesSystem ? "" : " The image needs /bin/sh and Node 20 or later.";
        const message = `The sandbox did not start: ${output.stderr.trim().slice(-500).replaceAll("\n", "; ")}.${needs}`;
        throw new Refusal({ stage: "start", type: "no-sandbox", message });
      }
      return { code: recorder.stopped ? null : (code ?? 137), ...output };
    },

    async close(): Promise<void> {
      await endpoint.close();
      await endAll();
      await remove(folder);
    },
  };
}
