import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../../../app/core/errors.ts";
import type { Spec } from "../../../app/core/kinds/service/spec.ts";
import { secretsIn } from "./values.ts";

const refuse = (type: string, message: string) => new Refusal({ stage: "validation", type, message });

/** What a study needs of this machine, as far as that can be told without running it. */
export function checkMachine(spec: Spec, folder: string): void {
  const unset = secretsIn(spec).find(({ scope, name }) => scope === "env" && process.env[name] === undefined);
  if (unset) throw refuse("missing-secret", `The study needs the environment variable ${unset.name}. Export it.`);
  // Set-up may bring whatever is missing now.
  if (spec.setup.length > 0) return;
  for (const { name, command, env, env_file } of spec.services) {
    const file = env_file.find((path) => !existsSync(resolve(folder, path)));
    if (file)
      throw refuse("missing-file", `services.${name}: the env_file ${file} does not exist. Create it, or take it out.`);
    const program = /^(?:exec +)?([\w./][\w./+-]*)(?:\s|$)(?!\()/.exec(command)?.[1];
    if (!program || env.PATH) continue;
    if (spawnSync("/bin/sh", ["-c", 'command -v "$0"', program], { cwd: folder }).status !== 0) {
      throw refuse(
        "missing-program",
        `services.${name}: the program ${program} was not found. Install it, or mend the command.`,
      );
    }
  }
}
