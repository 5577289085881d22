// `load_control`: traffic from before the baseline until after the rollbacks, from our generator or a given command.
import { writeFileSync } from "node:fs";
import type * as z from "zod";
import { LoadArguments } from "../../../../app/core/kinds/experiment/native.ts";
import { spell, type Values } from "../../../../app/core/kinds/experiment/values.ts";
import { loadSignals } from "../../../../app/core/load.ts";
import { startLoad } from "../../../load/load.ts";
import { commandLine } from "../providers/command-line.ts";
import { readArguments } from "../providers/native.ts";
import { emit, type Run } from "../run.ts";
import { allowUrl, wait } from "../scope.ts";
import { argumentsOf } from "./hooks.ts";
import type { Starter } from "./lifecycle.ts";
import { runDir } from "./run-dir.ts";

/** Ends the load, and gives what it printed and what the journal says of it. */
type Stop = () => Promise<{ stdout: string; stderr: string; summary: Values }>;

const REQUEST_TIMEOUT_MS = 30_000;
const STOP_GRACE_MS = 15_000;

async function generate(
  run: Run,
  { url, rate, connections }: z.output<typeof LoadArguments>,
  seed: number,
): Promise<Stop> {
  const target = new URL(url ?? "");
  allowUrl(run.host, target);
  const options = { rate: rate ?? 1, maxConnections: connections, timeoutMs: REQUEST_TIMEOUT_MS, seed };
  const load = await startLoad({ ...options, requests: [{ url: target.href }] });
  run.signal.addEventListener("abort", () => load.abort());
  return async () => {
    load.abort();
    const tally = await load.current.done;
    const { successRate, p50, p95, p99 } = loadSignals(tally);
    const seconds = (ms: number | null) => (ms === null ? null : ms / 1e3);
    const causes = (isStatus: boolean) =>
      Object.entries(tally.errors).filter(([cause]) => /^\d+$/.test(cause) === isStatus);
    const summary = {
      command: null,
      exit_code: 0,
      requests: tally.requests,
      dropped: tally.dropped,
      requests_per_second: tally.duration_ms > 0 ? (tally.requests * 1e3) / tally.duration_ms : 0,
      success_rate: successRate === null ? null : successRate / 100,
      latency_s: { p50: seconds(p50), p95: seconds(p95), p99: seconds(p99) },
      status_codes: Object.fromEntries([["1xx-3xx", tally.requests - tally.failures], ...causes(true)]),
      errors: Object.fromEntries(causes(false)),
    };
    return { stdout: JSON.stringify(summary), stderr: "", summary };
  };
}

function command(run: Run, written: unknown, filled: string | unknown[]): Stop {
  const { host, cwd, env, signal } = run;
  // Its placeholders are filled in as a process activity's are, so that their values stay text.
  const line =
    typeof filled === "string"
      ? ["/bin/sh", ["-c", written]]
      : [spell(filled[0]), (Array.isArray(written) ? written : filled).slice(1)];
  const argv = commandLine(run, String(line[0]), line[1]);
  const child = host.spawn({ name: "load", run: argv, cwd, env, cleanEnv: true, record: false, signal });
  let stopping = false;
  child.exited.then(({ code }) => {
    if (stopping || signal.aborted) return;
    if (code === 0)
      host.emit("run.warning", {
        code: "load-ended-early",
        message: "The load command ended before the experiment did.",
      });
    else
      run.interrupt({
        kind: "control",
        name: "load",
        reason: `The load command exited with ${code}. ${child.tail()}`.trim(),
      });
  });
  return async () => {
    stopping = true;
    const { code, stdout, stderr } = await child.stop("SIGINT", STOP_GRACE_MS);
    return { stdout, stderr, summary: { command: filled, exit_code: code } };
  };
}

export const start: Starter = async (run, control, onClose, seed) => {
  if (run.spec.dry) return;
  const args = readArguments(LoadArguments, argumentsOf(run, control));
  const file = runDir(run, args.run_dir);
  const began = performance.now();
  const stop = args.command
    ? command(run, control.provider.arguments?.command, args.command)
    : await generate(run, args, seed);
  onClose(async () => {
    const { stdout, stderr, summary } = await stop();
    const [output_path, stderr_path] = [file("load-output.txt"), file("load-stderr.txt")];
    if (output_path) writeFileSync(output_path, run.host.redact(stdout));
    if (stderr_path) writeFileSync(stderr_path, run.host.redact(stderr));
    emit(run, "journal.extended", {
      load: { ...summary, duration: (performance.now() - began) / 1e3, output_path, stderr_path },
    });
  });
  await wait(args.warmup, run.signal);
};
