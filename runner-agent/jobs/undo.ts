import type { KindName } from "../../app/core/plan.ts";
import type { Undo, UndoContext } from "../engines/engine.ts";
import { loadEngine } from "../engines/index.ts";

const COMMAND_TIMEOUT_MS = 60_000;

/** Plays one ledger entry. Throws on residue. */
export async function performUndo(
  kind: KindName,
  description: string,
  undo: Undo,
  context: UndoContext,
): Promise<void> {
  if (undo.type === "engine") {
    const engine = await loadEngine(kind);
    if (!engine.undo) throw new Error(`The ${kind} engine cannot undo this.`);
    return engine.undo(undo.data, context);
  }
  const { command, env, timeoutMs = COMMAND_TIMEOUT_MS } = undo;
  const child = context.spawn({ name: `undo: ${description}`, run: command, env, timeoutMs, role: "undo" });
  const { code, signal, timedOut } = await child.exited;
  if (timedOut) await child.stop();
  if (code === 0 && !timedOut) return;
  const how = timedOut ? "timed out" : signal ? `was ended by ${signal}` : `exited with ${code}`;
  throw new Error(`The undo command ${how}.\n${child.tail()}`.trimEnd());
}
