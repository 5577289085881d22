import type { OptionSpec } from "../../engines/engine.ts";
import type { CommandSpec } from "../command.ts";
import { kindOptions } from "../kind-flags.ts";

const VAR: OptionSpec = {
  flags: "--var <name=value>",
  help: "sets a variable; it is frozen into the plan",
  repeat: true,
};
const CONSENT: OptionSpec = { flags: "--consent <phrase>", help: "a phrase that scope printed", repeat: true };

const RUNNING: OptionSpec[] = [
  VAR,
  CONSENT,
  { flags: "--seed <number>", help: "repeats an earlier run's random choices" },
  { flags: "--dry-run", help: "shows what would run, and executes nothing" },
  { flags: "--detach", help: "queues the run on a server, prints its id and returns" },
  { flags: "--events-file <path>", help: "writes each event as a line of JSON, as it happens" },
  { flags: "--report <path>", help: "writes the report: .html, .md, .xml (JUnit), .json or .txt", repeat: true },
];

export const demoCommand: CommandSpec = {
  name: "demo",
  summary: "run the bundled example: a fragile service deviates, and its mended version passes",
  example: "shakedown demo",
  load: () => import("../commands/demo.ts"),
};

export const studyCommands: CommandSpec[] = [
  {
    name: "validate",
    args: ["<file>"],
    summary: "check a study file, and run nothing",
    example: "shakedown validate study.yaml",
    options: [{ flags: "--schema-only", help: "skips what depends on this machine" }, VAR, ...kindOptions("validate")],
    load: () => import("../commands/validate.ts"),
  },
  {
    name: "scope",
    args: ["<file>"],
    summary: "freeze a study into a plan, and print it in words with its consent phrase",
    example: "shakedown scope study.yaml --server https://shakedown.example.com",
    options: [
      VAR,
      { flags: "--explore", help: "freezes the plan that explore runs" },
      CONSENT,
      ...kindOptions("scope"),
    ],
    load: () => import("../commands/scope.ts"),
  },
  {
    name: "approve",
    args: ["<study>"],
    summary: "consent to a study's plan; without a phrase, show the plan",
    example: 'shakedown approve st_4k2j9x --consent "run checkout-slow-cache 1f3a9c2e"',
    options: [
      CONSENT,
      { flags: "--runs <number>", help: "how many runs it covers (default: one)" },
      { flags: "--expires <duration>", help: "how long it lasts, such as 2h or 30d (default: 24h)" },
      { flags: "--branch <name>", help: "makes it a standing consent, for this plan at any commit on the branch" },
    ],
    load: () => import("../commands/approve.ts"),
  },
  {
    name: "run",
    args: ["<file|study>"],
    summary: "run a study, and wait for its verdict",
    example: "shakedown run study.yaml --report report.html",
    options: [...RUNNING, ...kindOptions("run")],
    load: () => import("../commands/run.ts"),
  },
  {
    name: "explore",
    args: ["<file>"],
    summary: "try each standard failure on each proxy of a service study",
    example: "shakedown explore study.yaml --findings findings/",
    options: [...RUNNING, { flags: "--findings <folder>", help: "writes a study file that reproduces each finding" }],
    load: () => import("../commands/explore.ts"),
  },
  {
    name: "cancel",
    args: ["<run>"],
    summary: "stop a run, which lifts its faults and still reports",
    example: 'shakedown cancel run_8d1m3q --reason "a real incident has begun"',
    options: [{ flags: "--reason <text>", help: "goes into the report and the audit log" }],
    load: () => import("../commands/cancel.ts"),
  },
];
