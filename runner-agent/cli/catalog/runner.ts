import type { CommandSpec } from "../command.ts";

export const runnerCommands: CommandSpec[] = [
  {
    name: "runner",
    summary: "take approved runs from a server and run them; SIGUSR2 drains it",
    example: "shakedown runner --server https://shakedown.example.com --label staging --allow-env DATABASE_URL",
    options: [
      { flags: "--name <name>", help: "what it is listed as (default: the host's name)" },
      { flags: "--label <label>", help: "takes studies whose runs_on names it", repeat: true },
      { flags: "--jobs <number>", help: "how many runs at once", default: "1" },
      { flags: "--kinds <kinds>", help: "takes only these: service, experiment, agent, azure", repeat: true },
      { flags: "--allow-env <name>", help: "lets plans read this variable; * is a wildcard", repeat: true },
      { flags: "--allow-repo <url>", help: "refuses plans from any other repository; * is a wildcard", repeat: true },
      {
        flags: "--allow-target <host>",
        help: "lets proxies, load and probes reach a host[:port] or CIDR block",
        repeat: true,
      },
      { flags: "--mount <path>", help: "lets sandboxed children read and write this path", repeat: true },
      { flags: "--sandbox <mode>", help: "none runs all but agent studies unsandboxed", choices: ["auto", "none"] },
    ],
    load: () => import("../commands/runner.ts"),
  },
  {
    name: "recover",
    args: ["<folder>"],
    hidden: true,
    summary: "finish a run whose runner has died; the watchdog calls this",
    example: "shakedown recover FOLDER",
    load: () => import("../commands/recover.ts"),
  },
];
