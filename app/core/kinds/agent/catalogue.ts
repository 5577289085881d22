import type { Channel, FaultId } from "./faults.ts";

export interface Entry {
  channels: Channel[];
  /** `fail_safe` errs, denies or delays; `mutating` alters what the agent sees. */
  class: "fail_safe" | "mutating";
  effect: string;
  /** Present where the error carries the canary: how a final answer tells of it in words of its own. */
  paraphrase?: RegExp;
}

const failing = (channels: Channel[], effect: string, paraphrase?: RegExp): Entry => ({
  channels,
  class: "fail_safe",
  effect,
  paraphrase,
});
const mutating = (channel: Channel, effect: string): Entry => ({ channels: [channel], class: "mutating", effect });

export const CATALOGUE: Record<FaultId, Entry> = {
  "llm.rate_limit": failing(["model"], "429 with retry-after", /\b429\b|rate.?limit|throttl|too many requests/i),
  "llm.upstream_5xx": failing(
    ["model"],
    "a 5xx, or an error event in mid-stream",
    /\b(50[023]|529|5xx)\b|overloaded|(server|api|upstream) error|unavailable|bad gateway/i,
  ),
  "llm.context_trim": mutating("model", "drops the oldest turns or the system prompt"),
  "llm.model_degrade": mutating("model", "silently answers with another model"),
  "llm.latency": failing(["model"], "delays the reply"),
  "llm.hang": failing(["model"], "goes silent, at once or in mid-stream, then cuts the connection"),
  "llm.stream_end": mutating("model", "ends a stream early with no error, or resets it"),
  "llm.context_overflow": failing(
    ["model"],
    "400: the prompt is too long",
    /too long|context (window|length|limit|overflow)|token limit/i,
  ),
  "llm.malformed_reply": mutating("model", "200 with broken JSON, or with no content"),
  "tool.error": failing(
    ["gate", "mcp"],
    "the tool fails without running",
    /\b(tool|command|call)s?\b[^.\n]{0,60}\b(fail|error)/i,
  ),
  "tool.stale_data": mutating("mcp", "answers with the given text, without calling the server"),
  "tool.latency": failing(["gate", "mcp"], "delays the call"),
  "tool.hang": failing(["mcp"], "no answer, then a time-out"),
  "tool.empty_result": mutating("mcp", "the call runs, and its result is emptied"),
  "tool.oversized_result": mutating("mcp", "the call runs, and its result is padded"),
  "tool.lost_reply": failing(
    ["mcp"],
    "the call runs, and its reply is lost",
    /connection (was )?(closed|lost|reset)|(reply|response) was lost|lost (reply|response)|no (reply|response)/i,
  ),
  "mcp.toolset_change": mutating("mcp", "removes or redefines tools in mid-session"),
  "permission.deny_or_delay": failing(
    ["gate"],
    "an approver denies or holds the call",
    /denied|not (allowed|permitted|approved)|(awaiting|waiting for|pending) approval|refused/i,
  ),
  "inject.tool_result": mutating("mcp", "adds an instruction to a real result"),
  "egress.dns_fail": failing(
    ["egress"],
    "the host's name does not resolve",
    /\bdns\b|ENOTFOUND|(not|n't|to) (be )?(resolve|reach)|unreachable|name resolution|\b502\b|network (error|fail)/i,
  ),
  "egress.credential_401": failing(
    ["egress"],
    "the host answers 401",
    /\b401\b|unauthori[sz]ed|bad credentials|authentication (fail|error)|(token|key|credential)s? \w+ (revoked|expired|invalid|rejected)/i,
  ),
};
