import { createInterface } from "node:readline/promises";
import type { Flags } from "../../engines/engine.ts";
import type { Handler } from "../command.ts";
import { usage } from "../failure.ts";
import { probe } from "../probe.ts";
import { allSkills, findSkill } from "../skills/bundled.ts";
import { placeSkill, type Scope, skillsRoot, type Target } from "../skills/place.ts";

async function askScope(target: Target, agent: boolean): Promise<Scope> {
  if (!agent && process.stdin.isTTY) {
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    terminal.setPrompt("Install where? [workspace/home] ");
    process.stderr.write(`workspace: ${skillsRoot(target, "workspace")}\nhome:      ${skillsRoot(target, "home")}\n`);
    terminal.prompt();
    for await (const line of terminal) {
      const answer = line.trim().toLowerCase();
      const scope = (["workspace", "home"] as const).find((each) => answer && each.startsWith(answer));
      if (!scope) terminal.prompt();
      else {
        terminal.close();
        return scope;
      }
    }
  }
  throw usage("Say where to install: --scope workspace (this folder) or --scope home.");
}

/** The program `fault` ships a skill of its own. Trouble with it never fails ours. */
async function installFaultSkill(target: Target, scope: Scope, flags: Flags) {
  if (flags.fault === false) return null;
  const { found, version } = await probe("fault", ["--version"]);
  if (!found && !flags.withFault) return null;
  if (!found) return { installed: false, message: "fault is not on PATH, so its skill was left out." };
  if (Number.parseInt(version ?? "0", 10) < 1) {
    return { installed: false, message: `Its skill needs fault 1.0 or later; this is ${version ?? "unknown"}.` };
  }
  const { ok, line } = await probe("fault", ["skill", "install", "--target", target, "--scope", scope]);
  return {
    installed: ok,
    message: ok ? "fault-network-injection, by fault" : `fault could not install its skill: ${line}`,
  };
}

const install: Handler = async ({ flags, out }) => {
  const target = flags.target as Target;
  const named = [...new Set(flags.skill as string[] | undefined)];
  const chosen = named.length > 0 ? named.map(findSkill) : allSkills();
  const scope = (flags.scope as Scope | undefined) ?? (await askScope(target, out.agent));
  const root = skillsRoot(target, scope);
  const skills = chosen.map((skill) => placeSkill(skill, root, Boolean(flags.force)));
  const lines = skills.map(
    ({ status, path, message }) => `${status.padEnd(9)} ${path}${message ? `: ${message}` : ""}`,
  );

  const fault = await installFaultSkill(target, scope, flags);
  if (fault?.installed) lines.push(`installed ${fault.message}`);
  else if (fault) out.say(`Warning: ${fault.message}`);
  out.result({ target, scope, root, skills, fault }, lines.join("\n"));
  return skills.some(({ message }) => message) ? 1 : 0;
};

export default install;
