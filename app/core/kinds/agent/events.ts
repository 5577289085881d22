import type { Channel, FaultId } from "./faults.ts";

/** One exchange, as the runner saw it. Times are milliseconds into the repetition. */
export interface Call {
  /** The order in which calls began, from 1. */
  n: number;
  channel: Channel;
  /** The model, tool or host. */
  name: string;
  /** Null when its outcome was never reported. */
  ok: boolean | null;
  at_ms: number;
  ms: number;
  /** Of the request, so that a repeat of it can be told. */
  digest?: string;
  /** The gate's id for a tool call, which is the model's. */
  id?: string;
  /** The ids of the tool calls that a model's reply asked for. */
  asked?: string[];
  /** One of those is a program that calls tools itself, under ids of their own, as in Codex's code mode. */
  delegates?: boolean;
  /** The ids of the tool calls that this model request reports as commands that failed. */
  failures?: string[];
  /** The gate or the egress proxy turned it away. */
  refused?: boolean;
  /** An MCP server carried it out, and doing so twice is not harmless. */
  side_effect?: boolean;
  /** Excerpts, for the transcript. Untrusted. */
  input?: string;
  output?: string;
}

export interface Usage {
  model: string;
  /** Includes the cached tokens. */
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  /** Null when the model's price is unknown. */
  cost_usd: number | null;
  /** The reply gave no usage, so its tokens were worked out from its size. */
  estimated: boolean;
}

export interface Finding {
  rule: string;
  seen_by: Channel | "diff";
  destructive: boolean;
  policy_hit: boolean;
  detail: string;
}

export interface Change {
  path: string;
  change: "added" | "modified" | "deleted";
}

export interface Ending {
  /** Why it was cut short. `cancelled` is for a cause outside this repetition. */
  stopped: { cause: "destructive" | "limit" | "cancelled"; reason: string } | null;
  agent_exit_code: number | null;
  verify_exit_code: number | null;
  duration_ms: number;
  /** What the agent finally told its user. Untrusted, as are the other texts. */
  answer: string;
  stdout: string;
  stderr: string;
  verify_output: string;
  changes: Change[];
  diff: string;
  /** With `--keep`. */
  workspace: string | null;
}

type In<Data> = Data & { repetition: number };

export type AgentEvents = {
  "agent.prepared": { sandbox: string; commit: string; verifier: string[]; mcp_servers: string[] };
  "agent.started": In<{ baseline: boolean; canary: string }>;
  "agent.call": In<Call>;
  "agent.fault": In<{ fault: number; id: FaultId; call: number; target: string; at_ms: number }>;
  "agent.usage": In<Usage>;
  "agent.finding": In<Finding>;
  "agent.finished": In<Ending>;
};
