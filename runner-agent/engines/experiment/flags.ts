import {
  DRY_MODES,
  HYPOTHESIS_STRATEGIES,
  ROLLBACK_STRATEGIES,
} from "../../../app/core/kinds/experiment/strategies.ts";
import type { KindFlag } from "../engine.ts";

const frozen = { commands: ["validate", "scope", "run"], frozen: true } satisfies Partial<KindFlag>;
const loose = { ...frozen, frozen: false };

export const flags: KindFlag[] = [
  {
    ...frozen,
    flags: "--hypothesis-strategy <when>",
    help: "when the steady state is checked",
    choices: HYPOTHESIS_STRATEGIES.filter((strategy) => strategy !== "skip"),
  },
  {
    ...frozen,
    flags: "--hypothesis-frequency <seconds>",
    help: "the wait between checks during the method (default: 1)",
  },
  { ...frozen, flags: "--fail-fast", help: "drop the rest of the method at the first check that misses" },
  {
    ...frozen,
    flags: "--rollback-strategy <when>",
    help: "when rollbacks are played",
    choices: ROLLBACK_STRATEGIES,
  },
  {
    ...frozen,
    flags: "--dry <what>",
    help: "skip these, and run the rest",
    choices: DRY_MODES,
  },
  {
    ...frozen,
    flags: "--var-file <path>",
    help: "configuration and secrets in JSON or YAML, or a dotenv file",
    repeat: true,
  },
  { ...frozen, flags: "--control-file <path>", help: "controls to apply to the whole run", repeat: true },
  { ...frozen, flags: "--settings <path>", help: "the settings file (default: ~/.chaostoolkit/settings.yaml)" },
  { ...frozen, flags: "--no-validation", help: "do not look for programs and Python functions before the run" },
  {
    ...loose,
    flags: "--no-verify-tls",
    help: "accept any certificate when the file is fetched by URL",
  },
  {
    commands: ["run"],
    frozen: false,
    flags: "--journal-path <path>",
    help: "where the journal is written (default: journal.json)",
  },
  { ...loose, flags: "--change-dir <path>", help: "work in this folder, from which every other path then counts" },
  { ...loose, flags: "--verbose", help: "also show each check that holds, and each activity's output" },
  { ...loose, flags: "--log-format <format>", help: "how lines on stderr are written", choices: ["string", "json"] },
  { ...loose, flags: "--log-file <path>", help: "append those lines to this file too (default: none)" },
  {
    ...loose,
    flags: "--log-file-level <level>",
    help: "the least level that the file takes (default: debug)",
    choices: ["debug", "info", "warning", "error"],
  },
  { ...loose, flags: "--no-log-file", help: "write no log file" },
  { ...loose, flags: "--no-version-check", help: "accepted from Chaos Toolkit scripts; there is never one" },
];
