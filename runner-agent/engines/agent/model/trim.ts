import type { FaultOf } from "../../../../app/core/kinds/agent/faults.ts";
import { type Json, records } from "../json.ts";
import type { Protocol } from "./protocol.ts";

const isSystem = (item: Json) => item.role === "system" || item.role === "developer";

/**
 * Makes a request forget, and says whether that changed it. A tool call and its result go together and the latest
 * turn stays, so that the provider still takes the request.
 */
export function trim(
  request: Json,
  protocol: Protocol,
  fault: Pick<FaultOf<"llm.context_trim">, "drop_oldest" | "drop_system">,
): boolean {
  const items = records(request[protocol.history]);
  const turns: Json[][] = [];
  for (const item of items.filter((each) => !isSystem(each))) {
    const turn = turns.at(-1);
    if (turn && protocol.continues(item, turn.at(-1) ?? {})) turn.push(item);
    else turns.push([item]);
  }
  const dropped = new Set<Json>();
  for (const turn of turns.slice(0, -1)) {
    if (dropped.size >= fault.drop_oldest) break;
    for (const item of turn) dropped.add(item);
  }
  const kept = items.filter((item) => !dropped.has(item) && !(fault.drop_system && isSystem(item)));
  const prompts = fault.drop_system ? ["system", "instructions"].filter((key) => request[key]) : [];
  for (const key of prompts) delete request[key];
  if (kept.length === items.length || kept.length === 0) return prompts.length > 0;

  // Anthropic's conversations open with the user.
  const opening = protocol.provider === "anthropic" && kept[0]?.role === "assistant";
  request[protocol.history] = opening ? [{ role: "user", content: "Continue." }, ...kept] : kept;
  return true;
}
