import type { CommandSpec } from "../command.ts";

export const codingAgentsCommands: CommandSpec[] = [];
