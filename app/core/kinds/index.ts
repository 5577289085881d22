import { isRecord } from "../document.ts";
import type { Kind } from "../kind.ts";
import type { KindName } from "../plan.ts";

// Loaded on demand, so that a command pays only for the kind that it meets.
const KINDS: Record<KindName, () => Promise<unknown>> = {
  service: async () => (await import("./service/kind.ts")).service,
  experiment: async () => (await import("./experiment/kind.ts")).experiment,
  agent: async () => (await import("./agent/kind.ts")).agent,
  azure: async () => (await import("./azure/kind.ts")).azure,
};

/** Shared code passes a kind only what that same kind made, so its types can be forgotten here. */
export const loadKind = (name: KindName) => KINDS[name]() as Promise<Kind>;

/** A first guess from the text, which says how to parse it, and whose error format to use if that fails. */
export function guessKind(text: string): KindName {
  const keys = text.matchAll(
    /^\uFEFF?["']?(method|agent|azure|title|description|name)["']?\s*:|"(steady-state-hypothesis)"|"(method)"\s*:\s*\[/gm,
  );
  return recognise(Object.fromEntries([...keys].map((match) => [match[1] ?? match[2] ?? match[3], true])));
}

export function recognise(file: unknown): KindName {
  const has = (key: string) => isRecord(file) && Object.hasOwn(file, key);
  if (has("method") || has("steady-state-hypothesis")) return "experiment";
  if (has("agent")) return "agent";
  if (has("azure")) return "azure";
  // An experiment that lacks its method is told so, and not that `title` is unknown.
  return has("title") && has("description") && !has("name") ? "experiment" : "service";
}
