import { execFile } from "node:child_process";

export interface Probe {
  /** It is on PATH. */
  found: boolean;
  ok: boolean;
  /** The first line that it printed. */
  line: string;
  /** The first version number in that line. */
  version: string | null;
}

/** Runs a short command of another program, to learn whether it is there and works. Never rejects. */
export function probe(program: string, args: readonly string[], timeout = 30_000): Promise<Probe> {
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
      const printed = (error ? stderr || stdout || error.message : stdout || stderr).trim();
      const line = printed.split("\n", 1)[0] ?? "";
      resolve({ found: error?.code !== "ENOENT", ok: !error, line, version: /\d+(\.\d+)+/.exec(line)?.[0] ?? null });
    });
    child.stdin?.end();
  });
}
