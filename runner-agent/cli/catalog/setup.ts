import type { CommandSpec } from "../command.ts";

export const setupCommands: CommandSpec[] = [
  {
    name: "init",
    args: ["[file]"],
    summary: "write a first study (study.yaml) from this project's .env, compose file and scripts",
    example: 'shakedown init --command "npm start" --path /products',
    options: [
      { flags: "--command <command>", help: "what starts the service on $PORT; by default, found in the project" },
      { flags: "--path <path>", help: "the route to put under load; it should use the dependencies" },
      { flags: "--force", help: "replace the file if it exists" },
    ],
    load: () => import("../commands/init.ts"),
  },
  {
    name: "doctor",
    summary: "say what this machine lacks, and how to get it",
    example: "shakedown doctor",
    load: () => import("../commands/doctor.ts"),
  },
];
