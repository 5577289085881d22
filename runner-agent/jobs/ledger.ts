import { messageOf } from "../../app/core/errors.ts";
import type { Cleanup } from "../../app/core/outcome.ts";
import type { Ledger, LedgerEntry, Undo, UndoContext } from "../engines/engine.ts";

/** A later line with the same id amends an earlier one. */
export interface LedgerLine {
  id: number;
  /** How many children the run had started when the line was written. */
  children?: number;
  description?: string;
  undo?: Undo;
  result?: { ok: boolean; message: string | null } | "discarded";
}

export interface LedgerOptions {
  /** What a dead owner had written. */
  earlier: LedgerLine[];
  /** Returns once the line is on disk. */
  write(line: LedgerLine): void;
  perform(description: string, undo: Undo): Promise<void>;
  emit: UndoContext["emit"];
}

export function createLedger({ earlier, write, perform, emit }: LedgerOptions) {
  const entries = new Map<number, LedgerLine>();
  const playing = new Map<number, Promise<{ ok: boolean }>>();
  const remember = (line: LedgerLine) => entries.set(line.id, { ...entries.get(line.id), ...line });
  const amend = (line: LedgerLine) => {
    remember(line);
    write(line);
  };
  earlier.forEach(remember);

  async function attempt(id: number, inPlace?: () => Promise<void>): Promise<{ ok: boolean }> {
    const { description = "", undo, result: done } = entries.get(id) ?? {};
    if (done || !undo) return { ok: typeof done !== "object" || done.ok };
    const result = await (async () => (inPlace ? inPlace() : perform(description, undo)))().then(
      () => ({ ok: true, message: null }),
      (error) => ({ ok: false, message: messageOf(error) }),
    );
    try {
      amend({ id, result });
      emit("undo.played", { id, description, ...result });
    } catch {
      // A full disk must not keep the other entries from being played.
    }
    return { ok: result.ok };
  }

  const play = (id: number, inPlace?: () => Promise<void>) => {
    const played = playing.get(id) ?? attempt(id, inPlace);
    playing.set(id, played);
    return played;
  };

  const ledger: Ledger = {
    record(description, undo): LedgerEntry {
      const id = entries.size + 1;
      amend({ id, description, undo });
      emit("undo.recorded", { id, description });
      return {
        play: (inPlace) => play(id, inPlace),
        update: (next) => amend({ id, undo: next }),
        discard() {
          if (playing.has(id)) return;
          amend({ id, result: "discarded" });
          emit("undo.played", { id, description, ok: true, message: "There was nothing to undo." });
        },
      };
    },
  };

  /** Plays what is left, last first, and tells what became of every entry. */
  async function playAll(): Promise<Cleanup["items"]> {
    const awaited = new Set<number>();
    // An undo may itself record an entry.
    while (awaited.size < entries.size) {
      for (const id of [...entries.keys()].reverse()) await play(id).then(() => awaited.add(id));
    }
    return [...entries.values()].flatMap(({ description = "", result }) =>
      typeof result === "object"
        ? { description, status: result.ok ? "undone" : "failed", message: result.message }
        : [],
    );
  }

  return { ledger, playAll };
}
