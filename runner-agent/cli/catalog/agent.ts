import type { CommandSpec } from "../command.ts";

export const agentCommands: CommandSpec[] = [];
