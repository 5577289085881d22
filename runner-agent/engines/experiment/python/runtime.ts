import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../../../app/core/errors.ts";
import type { PythonRuntime } from "../../../../app/core/kinds/experiment/file.ts";
import type { Place } from "./client.ts";

export const runtimeRefusal = (message: string) =>
  new Refusal({ stage: "runtime", type: "InvalidExperiment", message });

/**
 * Installs the dependencies, and returns the interpreter with a folder to put first on its path. The interpreter is
 * then started directly: under `uv run`, each signal would reach it twice.
 */
export async function prepareRuntime(runtime: PythonRuntime | null, { host, cwd, env }: Place, signal?: AbortSignal) {
  const folder = join(host.scratch, "python-runtime");
  const python = runtime?.isolated ? join(folder, "bin", "python") : "python3";
  const ready = join(folder, ".ready");

  async function uv(...args: string[]): Promise<void> {
    const child = host.spawn({ name: "uv", run: ["uv", ...args], cwd, env, cleanEnv: true, record: false, signal });
    const { code } = await child.exited;
    if (code === 127) throw runtimeRefusal("runtime.python needs uv on PATH. Install it: https://docs.astral.sh/uv/");
    if (code !== 0)
      throw runtimeRefusal(`uv could not prepare runtime.python. Check its version and dependencies.\n${child.tail()}`);
  }

  if (runtime && !existsSync(ready)) {
    const { isolated, version, dependencies } = runtime;
    if (isolated) await uv("venv", "--no-project", ...(version ? [`--python=${version}`] : []), folder);
    const target = isolated ? [] : ["--target", folder];
    if (dependencies.length > 0) await uv("pip", "install", "--python", python, ...target, "--", ...dependencies);
    writeFileSync(ready, "", { flag: "wx" });
  }
  return { python, site: runtime && !runtime.isolated ? folder : "" };
}
