import type { CommandSpec } from "../command.ts";

export const teamCommands: CommandSpec[] = [];
