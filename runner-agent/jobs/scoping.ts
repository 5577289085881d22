import { Refusal } from "../../app/core/errors.ts";
import type { KindName } from "../../app/core/plan.ts";
import type { Ledger } from "../engines/engine.ts";
import { openSession, type Session } from "./session.ts";

/** A ledger, with its watchdog, for what scoping creates. It costs nothing until something is entered in it. */
export function lazySession(kind: KindName, folder: string): { ledger: Ledger; end(): Promise<void> } {
  let session: Session | undefined;
  const links = { plane: null, giveUp: AbortSignal.abort() };
  return {
    ledger: {
      record(description, undo) {
        session ??= openSession({ kind, job: null, policy: null }, () => ({ root: folder, folder }), links);
        return session.ledger.record(description, undo);
      },
    },
    async end() {
      const cleanup = await session?.cleanUp();
      await session?.close();
      const left = cleanup?.items.filter((item) => item.status !== "undone") ?? [];
      if (left.length === 0) return;
      const what = left.map(({ description, message }) => `${description} (${message})`).join("; ");
      throw new Refusal({
        stage: "scope",
        type: "residue",
        message: `Scoping could not undo: ${what}. Undo it by hand.`,
      });
    },
  };
}
