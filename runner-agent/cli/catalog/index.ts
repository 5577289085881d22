import type { OptionSpec } from "../../engines/engine.ts";
import type { CommandSpec } from "../command.ts";
import { agentCommands } from "./agent.ts";
import { codingAgentsCommands } from "./coding-agents.ts";
import { proxyCommands } from "./proxy.ts";
import { resultCommands } from "./results.ts";
import { runnerCommands } from "./runner.ts";
import { setupCommands } from "./setup.ts";
import { demoCommand, studyCommands } from "./studies.ts";
import { teamCommands } from "./team.ts";

const SECTIONS: Record<string, CommandSpec[]> = {
  "Getting started:": [demoCommand, ...setupCommands],
  "Studies:": [...studyCommands, ...agentCommands],
  "Results:": resultCommands,
  "Teams:": [...teamCommands, ...runnerCommands, ...proxyCommands],
  "Coding agents and editors:": codingAgentsCommands,
};

export const COMMANDS: CommandSpec[] = Object.entries(SECTIONS).flatMap(([group, commands]) =>
  commands.map((command) => ({ ...command, group })),
);

export const COMMON_OPTIONS: OptionSpec[] = [
  { flags: "--server <url>", help: "a control plane, with the token in SHAKEDOWN_TOKEN (or set SHAKEDOWN_SERVER)" },
  {
    flags: "--output <mode>",
    help: "agent prints exactly one JSON document, on failure too",
    choices: ["text", "agent"],
  },
];
