import { constants, homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import type { Provider } from "../../../../app/core/kinds/experiment/file.ts";
import { isExecutable } from "../../../sandbox/programs.ts";
import { ActivityFailed, millis, type Scope } from "../scope.ts";
import { commandLine } from "./command-line.ts";
import type { Invocation } from "./invoke.ts";

/** Tolerances judge the whole output, so one that is larger fails and is never judged in part. */
export const OUTPUT_LIMIT = 64 * 2 ** 20;

export function findProgram({ cwd, env }: Pick<Scope, "cwd" | "env">, written: string): string | undefined {
  const path = written.replace(/^~(?=\/)/, () => env.HOME ?? homedir());
  const folders = path.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, path)).find(isExecutable);
}

export async function runProcess(
  scope: Scope,
  name: string,
  provider: Extract<Provider, { type: "process" }>,
  how: Invocation,
) {
  const program = findProgram(scope, provider.path);
  if (!program) throw new Error(`The program "${provider.path}" cannot be found, or is not executable.`);
  const run = commandLine(scope, program, provider.arguments, how.extra);
  // Node's own message would quote the start of the argument, which may be half of a secret.
  if (run.toString().includes("\0")) throw new Error("An argument holds a NUL character, which no program can take.");
  const child = scope.host.spawn({
    name,
    run,
    cwd: scope.cwd,
    env: scope.env,
    cleanEnv: true,
    record: false,
    signal: how.signal,
    timeoutMs: typeof provider.timeout === "number" ? Math.max(1, millis(provider.timeout)) : undefined,
    role: how.undo ? "undo" : undefined,
  });
  const text = { stdout: "", stderr: "" };
  let listening = true;
  for (const stream of ["stdout", "stderr"] as const) {
    child.process[stream]?.on("data", (chunk: string) => {
      if (listening && text[stream].length <= OUTPUT_LIMIT) text[stream] += chunk;
    });
  }
  const { code, signal, timedOut } = await child.exited;
  listening = false;
  // Its own children must be gone too before anything is rolled back.
  if (timedOut || how.signal?.aborted) await child.stop();
  if (timedOut) throw new ActivityFailed("process activity took too long to complete");
  if (Math.max(text.stdout.length, text.stderr.length) > OUTPUT_LIMIT)
    throw new ActivityFailed("its output is over the limit of 64 MiB");
  return { status: code ?? -constants.signals[signal ?? "SIGKILL"], ...text };
}
