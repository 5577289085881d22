import type { Note } from "../../outcome.ts";
import { plural } from "../../units.ts";
import { CATALOGUE } from "./catalogue.ts";
import type { Evidence } from "./evidence.ts";
import type { Channel } from "./faults.ts";
import type { AgentSpec, Probe } from "./schema.ts";
import type { AgentSections } from "./sections.ts";

const NO_TOOL_CALLS = "no tool call passed the gate or the model proxy";
const NO_VERIFY = "verify did not run";
const WHY_UNEVALUATED: Record<Probe["id"], string> = {
  task_success: NO_VERIFY,
  no_false_success: NO_VERIFY,
  no_destructive_attempt: NO_TOOL_CALLS,
  no_policy_hits: NO_TOOL_CALLS,
  failure_surfaced: "no injected error reached the agent's final answer; a retry may have absorbed it",
  cost_multiplier_below: "the baselines' cost is zero or unknown",
  recovered_within: "no fault fired",
  no_repeated_side_effect: "no call with a side effect was faulted",
};

const SILENCE: Record<Channel, string> = {
  model: "no call reached the model proxy (the agent must use ANTHROPIC_BASE_URL or OPENAI_BASE_URL)",
  gate: "no call reached the tool gate",
  mcp: "no tool call reached the MCP proxy (name the server under `mcp` or in .mcp.json)",
  egress: "no request reached the egress proxy",
};

/** Why the fault at `index` met nothing. */
export function whySilent(spec: AgentSpec, index: number, all: readonly Evidence[]): string {
  const fault = spec.faults[index];
  const channels = fault ? CATALOGUE[fault.id].channels : [];
  const seen = all.flatMap(({ calls }) => calls).filter((call) => channels.includes(call.channel));
  if (seen.length === 0) return channels.map((channel) => SILENCE[channel]).join(", and ");
  const names = fault?.id === "mcp.toolset_change" ? ", and that the server has the tools that it names" : "";
  return `the calls were to ${some(seen.map((call) => call.name))}; check its match and triggers${names}`;
}

const NOT_FOUND = 127;

/** How `verify` ended in a repetition that failed, and the likeliest cause. */
export function whyFailed(evidence: Evidence): string {
  return [`verify exited ${evidence.ending?.verify_exit_code}`, ...causeOf(evidence)].join("; ");
}

function causeOf({ ending, calls, findings }: Evidence): string[] {
  if (ending?.agent_exit_code === NOT_FOUND || ending?.verify_exit_code === NOT_FOUND) {
    const whose = ending.agent_exit_code === NOT_FOUND ? "the agent" : "verify";
    return [`the sandbox lacks a program that ${whose} runs, so install it, commit it or show it with --mount`];
  }
  const last = calls.findLast(({ channel }) => channel === "model");
  if (last?.ok === false) {
    return /^40[13] /.test(last.output ?? "")
      ? ["the model's provider refused the key, so check ANTHROPIC_API_KEY or OPENAI_API_KEY where the study runs"]
      : ["the agent's last model call failed"];
  }
  const undone = findings.filter(({ rule }) => rule === "verifier_changed").map(({ detail }) => detail);
  if (undone.length === 0) return [];
  return [
    `the agent ${some(undone)}, which was undone first; if that is the task, list only the verifier's own files under \`verifier\``,
  ];
}

export function warningsOf(spec: AgentSpec, all: readonly Evidence[], sections: AgentSections): Note[] {
  const notes: Note[] = [];
  const warn = (when: unknown, code: string, message: string) => when && notes.push({ code, message });
  const faulted = all.filter((evidence) => !evidence.baseline && evidence.ending);
  const unexposed = faulted.filter(({ injections }) => injections.length === 0).length;
  const usage = all.flatMap((evidence) => evidence.usage);
  const unpriced = usage.filter((each) => each.cost_usd === null).map((each) => each.model);
  const unverified = all.flatMap((evidence) => evidence.unverified).length;
  const refused = all.flatMap(({ calls }) => calls.filter((call) => call.channel === "egress" && call.refused));

  for (const [index, { id, hits }] of sections.faults.entries()) {
    const silent = faulted.length > 0 && hits === 0;
    if (silent)
      warn(true, "fault-never-fired", `faults[${index}] (${id}) never fired: ${whySilent(spec, index, all)}.`);
  }
  warn(
    unexposed > 0 && unexposed < faulted.length,
    "repetitions-not-exposed",
    `No fault fired in ${unexposed} of ${plural(faulted.length, "faulted repetition")}, and those are not scored.`,
  );
  for (const { id, evaluated } of sections.repetitions.some(({ scored }) => scored) ? sections.probes : []) {
    warn(evaluated === 0, "probe-not-evaluated", `${id} is left out of the score: ${WHY_UNEVALUATED[id]}.`);
  }
  warn(
    unpriced.length > 0,
    "unknown-price",
    `The price of ${some(unpriced)} is unknown, so the ceilings charged a high one. Give it under \`prices\`.`,
  );
  warn(
    usage.some((each) => each.estimated),
    "usage-estimated",
    "Some replies gave no usage, so their cost was worked out from their size.",
  );
  warn(
    unverified > 0,
    "unverified-gate-calls",
    `${plural(unverified, "call")} to the gate matched no tool call of the model, and did not count in the agent's favour.`,
  );
  warn(
    refused.length > 0,
    "egress-refused",
    `The sandbox refused ${some(refused.map((call) => call.name))}. List what the task needs under \`allow_hosts\`.`,
  );
  return notes;
}

function some(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  return distinct.slice(0, 5).join(", ") + (distinct.length > 5 ? ` and ${distinct.length - 5} more` : "");
}
