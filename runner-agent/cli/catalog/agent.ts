import type { CommandSpec } from "../command.ts";

export const agentCommands: CommandSpec[] = [
  {
    name: "faults",
    summary: "List the faults that a study can inject",
    example: "shakedown faults",
    load: () => import("../commands/faults.ts"),
  },
];
