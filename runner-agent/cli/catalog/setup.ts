import type { CommandSpec } from "../command.ts";

export const setupCommands: CommandSpec[] = [];
