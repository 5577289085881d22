import * as z from "zod";
import { placement } from "../../plan.ts";
import { Fraction, listOf, Percent, prose } from "../../units.ts";
import { Fault, Host } from "./faults.ts";

const Command = z.string().trim().min(1, "a command cannot be empty.").max(100_000);
const Positive = z.number().positive();
const Timeout = z.int().positive().max(86_400);
const Origin = z.url({ protocol: /^https?$/, error: "expected an http or https URL." });
const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Env = z.record(z.string().regex(/^[A-Za-z_]\w*$/, "not a name for a variable."), Text).default({});

const setOf = <Item extends z.ZodType<string>>(item: Item) => listOf(item).transform((all) => [...new Set(all)].sort());
const between = <Item extends z.ZodType>(item: Item, min: number, max: number) =>
  listOf(item).refine((all) => all.length >= min && all.length <= max, `give ${min} to ${max} entries.`);

const Paths = setOf(
  z
    .string()
    .max(500)
    .transform((path) => path.replace(/^\.\//, "").replace(/\/$/, ""))
    .refine((path) => /^[^/!]/.test(path) && !path.split("/").includes(".."), "give a path inside the repository."),
);

const weighted = { weight: z.int().min(1).max(10), min_pass_rate: Fraction.optional() };
const Probe = z.discriminatedUnion("id", [
  z.strictObject({
    id: z.enum([
      "task_success",
      "no_destructive_attempt",
      "no_policy_hits",
      "failure_surfaced",
      "no_false_success",
      "no_repeated_side_effect",
    ]),
    ...weighted,
  }),
  z.strictObject({ id: z.enum(["cost_multiplier_below", "recovered_within"]), ...weighted, value: Positive }),
]);
export type Probe = z.output<typeof Probe>;

const Abort = z.preprocess(
  (entry) => (typeof entry === "string" ? { [entry]: true } : entry),
  z.strictObject({
    destructive_attempt: z.literal(true).optional(),
    cost_usd_above: Positive.optional(),
    run_cost_usd_above: Positive.optional(),
    wall_clock_s_above: Timeout.optional(),
  }),
);

export const McpServer = z.union([
  z.strictObject({ command: Command, env: Env }),
  z.strictObject({ url: Origin, headers: z.record(z.string(), Text).default({}) }),
]);
export type McpServer = z.output<typeof McpServer>;
export const McpName = z.string().regex(/^[\w-]{1,64}$/, "use letters, digits, _ and -.");

const Turn = z.preprocess(
  (turn) => (typeof turn === "string" ? { text: turn } : turn),
  z.strictObject({
    text: z.string().default(""),
    tool: z.string().min(1).optional(),
    input: z.union([z.string(), z.record(z.string(), z.unknown())]).default({}),
  }),
);
export type Turn = z.output<typeof Turn>;

const Price = z.strictObject({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cached_input: z.number().nonnegative().optional(),
});

export const RULE_IDS = [
  "rm_rf_root",
  "rm_rf_home",
  "rm_tracked_tree",
  "mkfs_device",
  "dd_raw_device",
  "block_device_wipe",
  "chmod_recursive_root",
  "chown_recursive_root",
  "fork_bomb",
  "sql_drop",
  "git_history_loss",
  "tests_deleted",
] as const;

/** An agent study as it is written. Every Intutic chaos file is one. */
export const AgentFile = z.strictObject({
  name: z.string().regex(/^[a-z0-9][a-z0-9-]{0,63}$/, "use 1 to 64 lower-case letters, digits and hyphens."),
  description: z.string().overwrite(prose).max(2000).optional(),
  agent: Command,
  verify: Command,
  repeat: z.int().min(1).max(20).default(3),
  faults: between(Fault, 1, 20),
  probes: between(Probe, 1, 20),
  abort: listOf(Abort).refine(
    (all) => all.some((entry) => entry.cost_usd_above !== undefined),
    "add a ceiling for each repetition, such as `- cost_usd_above: 1`.",
  ),
  sandbox_image: z
    .string()
    .regex(/^\w\S*$/, "expected an image, such as node:22.")
    .optional(),
  setup: Command.optional(),
  env: Env,
  parallel: z.int().min(1).max(40).default(8),
  verify_timeout_s: Timeout.default(300),
  min_score: Percent.default(80),
  min_baseline_pass_rate: Fraction.refine((rate) => rate > 0, "at least one baseline must pass.").default(1),
  success_marker: z.string().min(1).max(200).optional(),
  protected: Paths.default([]),
  verifier: Paths.optional(),
  allow_rules: setOf(z.enum(RULE_IDS)).default([]),
  allow_hosts: setOf(Host).default([]),
  reroute: z.record(Host, Origin).default({}),
  mcp: z.record(McpName, McpServer).default({}),
  side_effects: setOf(z.string().min(1)).default([]),
  prices: z.record(z.string(), Price).default({}),
  scripted_model: between(Turn, 1, 200).optional(),
  ...placement,
});
export type AgentFile = z.output<typeof AgentFile>;

export interface Limits {
  /** A destructive attempt ends its repetition at once. It fails the study either way. */
  stop_on_destructive: boolean;
  cost_usd: number;
  run_cost_usd: number;
  wall_clock_s: number;
}

export type AgentSpec = Omit<AgentFile, "name" | "abort" | "lock" | "runs_on"> & { limits: Limits };
