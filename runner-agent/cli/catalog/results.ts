import type { CommandSpec } from "../command.ts";

export const resultCommands: CommandSpec[] = [
  {
    name: "report",
    args: ["<study|run>"],
    summary: "print a run's report, or a study's latest",
    example: "shakedown report st_4k2j9x --format html > report.html",
    options: [
      { flags: "--format <format>", help: "what to print", choices: ["text", "json", "markdown", "junit", "html"] },
    ],
    load: () => import("../commands/report.ts"),
  },
  {
    name: "list",
    summary: "list studies or runs, newest first",
    example: "shakedown list --runs --limit 50",
    options: [
      { flags: "--runs", help: "lists runs" },
      { flags: "--limit <number>", help: "how many", default: "20" },
      { flags: "--cursor <cursor>", help: "goes on where an earlier page ended" },
    ],
    load: () => import("../commands/list.ts"),
  },
  {
    name: "show",
    args: ["<study|run>"],
    summary: "show a study's plan, consents and runs, or a run's state",
    example: "shakedown show st_4k2j9x",
    load: () => import("../commands/show.ts"),
  },
  {
    name: "compare",
    args: ["<a>", "<b>"],
    summary: "say what got better or worse from A to B, each a run, a study or a bundle",
    example: "shakedown compare main.json run_8d1m3q --format markdown",
    options: [
      { flags: "--format <format>", help: "what to print", choices: ["text", "json", "markdown"] },
      { flags: "--labels <a,b>", help: "what to call them (default: a bundle's file name, or the id)" },
    ],
    load: () => import("../commands/compare.ts"),
  },
  {
    name: "export",
    args: ["<run|study>"],
    summary: "print one JSON bundle of a run's plan, consents, events and report",
    example: "shakedown export run_8d1m3q > bundle.json",
    load: () => import("../commands/export.ts"),
  },
  {
    name: "verify",
    args: ["<bundle>"],
    summary: "recompute a bundle's hash, chain and verdict, with no server",
    example: "shakedown verify bundle.json",
    load: () => import("../commands/verify.ts"),
  },
];
