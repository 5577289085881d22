import type { CommandSpec } from "../command.ts";

export const codingAgentsCommands: CommandSpec[] = [
  {
    name: "skills list",
    summary: "list the skills that teach a coding agent to use Shakedown",
    example: "shakedown skills list",
    load: () => import("../commands/skills-list.ts"),
  },
  {
    name: "skills show",
    args: ["<name>"],
    summary: "print a skill",
    example: "shakedown skills show shakedown-experiment",
    load: () => import("../commands/skills-show.ts"),
  },
  {
    name: "skills install",
    summary: "install the skills for Claude Code, Codex or OpenCode",
    example: "shakedown skills install --target claude --scope workspace",
    options: [
      { flags: "--target <agent>", help: "the coding agent", choices: ["claude", "codex", "opencode"], required: true },
      { flags: "--scope <scope>", help: "for this folder or for you; a terminal asks", choices: ["workspace", "home"] },
      { flags: "--skill <name>", help: "only this skill", repeat: true },
      { flags: "--force", help: "replace a skill that was changed" },
      { flags: "--with-fault", help: "also install the skill of the program `fault` (the default when it is on PATH)" },
      { flags: "--no-fault", help: "leave out the skill of `fault`" },
    ],
    load: () => import("../commands/skills-install.ts"),
  },
  {
    name: "mcp",
    summary: "serve the Model Context Protocol on stdin and stdout, for a coding agent",
    example: "claude mcp add shakedown -- shakedown mcp",
    load: () => import("../commands/mcp.ts"),
  },
  {
    name: "schema",
    args: ["[kind]"],
    summary: "print the JSON Schema of study files, for an editor: of all, or of service, experiment, agent or azure",
    example: "shakedown schema > shakedown.schema.json",
    load: () => import("../commands/schema.ts"),
  },
];
