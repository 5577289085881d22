import type { OptionSpec } from "../../engines/engine.ts";
import type { CommandSpec, Handler } from "../command.ts";

/** Commands that share a file are its named exports. */
const from =
  <Module extends Record<string, Handler>>(load: () => Promise<Module>) =>
  (name: keyof Module) =>
  async () => ({ default: (await load())[name] as Handler });

const halt = from(() => import("../commands/halt.ts"));
const token = from(() => import("../commands/token.ts"));
const schedule = from(() => import("../commands/schedule.ts"));
const webhook = from(() => import("../commands/webhook.ts"));

const database: OptionSpec = {
  flags: "--database <path-or-url>",
  help: "a libSQL file or URL (default: SHAKEDOWN_DATABASE, or the file in the Shakedown home)",
};
const paging: OptionSpec[] = [
  { flags: "--limit <number>", help: "how many to show, up to 200 (default: 50)" },
  { flags: "--cursor <cursor>", help: "go on from an earlier page" },
];

export const teamCommands: CommandSpec[] = [
  {
    name: "serve",
    summary: "serve the API, the console and MCP for a team",
    example: "shakedown serve --port 7420",
    options: [
      { flags: "--port <number>", help: "0 picks a free one", default: "7420" },
      { flags: "--host <address>", help: "the address to listen on", default: "127.0.0.1" },
      database,
      { flags: "--rate-limit <number>", help: "requests a second for each token (default: 200)" },
    ],
    load: () => import("../commands/serve.ts"),
  },
  {
    name: "halt",
    summary: "stop every run, and refuse new ones until an admin resumes",
    example: 'shakedown halt --reason "checkout is down"',
    options: [
      { flags: "--reason <text>", help: "why, for the reports and the audit log" },
      { flags: "--status", help: "halt nothing, and show how things stand" },
    ],
    load: halt("halt"),
  },
  { name: "resume", summary: "let runs start again after a halt", example: "shakedown resume", load: halt("resume") },
  {
    name: "revoke",
    args: ["<study>", "[consent]"],
    summary: "revoke a study's consents, or one of them",
    example: "shakedown revoke st_5f2c9a1b7e3d4c60",
    load: () => import("../commands/revoke.ts"),
  },
  {
    name: "unlock",
    args: ["[run]"],
    summary: "free the lock of a lost run, or list the locks that are held",
    example: "shakedown unlock run_8d1e4b7a2c9f3e50",
    load: () => import("../commands/unlock.ts"),
  },
  {
    name: "token create",
    summary: "create a token, and show it once",
    example: "shakedown token create --name ci --role author --expires 90d",
    options: [
      { flags: "--name <name>", help: "whose it is; tokens of one name are one person", required: true },
      {
        flags: "--role <role>",
        help: "what it may do",
        choices: ["viewer", "author", "approver", "runner", "admin"],
        required: true,
      },
      { flags: "--expires <duration>", help: "how long it lasts (default: until it is revoked)" },
    ],
    load: token("create"),
  },
  { name: "token list", summary: "list tokens", example: "shakedown token list", options: paging, load: token("list") },
  {
    name: "token revoke",
    args: ["<id>"],
    summary: "revoke a token",
    example: "shakedown token revoke tok_3b9e1f7c5a2d8e40",
    load: token("revoke"),
  },
  {
    name: "schedule create",
    args: ["<study>"],
    summary: "run a study on a schedule, under a standing consent",
    example: 'shakedown schedule create st_5f2c9a1b7e3d4c60 --cron "0 9 * * 1-5" --timezone Europe/Paris',
    options: [
      { flags: "--cron <fields>", help: "minute, hour, day, month and weekday", required: true },
      { flags: "--timezone <zone>", help: "an IANA zone", default: "UTC" },
    ],
    load: schedule("create"),
  },
  {
    name: "schedule list",
    summary: "list schedules",
    example: "shakedown schedule list",
    options: paging,
    load: schedule("list"),
  },
  {
    name: "schedule delete",
    args: ["<id>"],
    summary: "delete a schedule",
    example: "shakedown schedule delete sch_6a4c2e8b1d9f7a30",
    load: schedule("remove"),
  },
  {
    name: "webhook create",
    args: ["<url>"],
    summary: "send signed news of consents, runs and halts to a URL",
    example: "shakedown webhook create https://hooks.example.com/chaos --format slack --topic run.finished,halt",
    options: [
      { flags: "--format <format>", help: "the shape of the body", choices: ["json", "slack"], default: "json" },
      {
        flags: "--topic <topic>",
        help: "consent.wanted, run.started, run.finished or halt (default: all)",
        repeat: true,
      },
    ],
    load: webhook("create"),
  },
  {
    name: "webhook list",
    summary: "list webhooks",
    example: "shakedown webhook list",
    options: paging,
    load: webhook("list"),
  },
  {
    name: "webhook deliveries",
    args: ["<id>"],
    summary: "show what a webhook was sent, and what failed",
    example: "shakedown webhook deliveries wh_9c7e5a3b1f2d4e60",
    options: paging,
    load: webhook("deliveries"),
  },
  {
    name: "webhook delete",
    args: ["<id>"],
    summary: "delete a webhook",
    example: "shakedown webhook delete wh_9c7e5a3b1f2d4e60",
    load: webhook("remove"),
  },
  {
    name: "runners",
    summary: "list runners",
    example: "shakedown runners",
    options: paging,
    load: () => import("../commands/runners.ts"),
  },
  {
    name: "audit",
    summary: "read the audit log",
    example: "shakedown audit --action halt",
    options: [
      { flags: "--person <name>", help: "only what this person did" },
      { flags: "--action <action>", help: "only this action, such as consent.given" },
      { flags: "--subject <id>", help: "only what concerns this study, run or token" },
      ...paging,
    ],
    load: () => import("../commands/audit.ts"),
  },
  {
    name: "prune",
    summary: "remove old runs and studies",
    example: "shakedown prune --older-than 90d --dry-run",
    options: [
      { flags: "--older-than <duration>", help: "remove what ended longer ago than this", required: true },
      { flags: "--dry-run", help: "count, and remove nothing" },
    ],
    load: () => import("../commands/prune.ts"),
  },
  {
    name: "migrate",
    summary: "bring a database up to date, as a deployment to Workers needs",
    example: "shakedown migrate --database libsql://shakedown-team.turso.io",
    options: [database],
    load: () => import("../commands/migrate.ts"),
  },
];
