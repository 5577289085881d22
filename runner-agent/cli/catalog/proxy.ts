import type { CommandSpec } from "../command.ts";

export const proxyCommands: CommandSpec[] = [];
