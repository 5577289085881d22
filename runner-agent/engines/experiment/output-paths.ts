import { resolve } from "node:path";
import type { Flags } from "../engine.ts";

export const outputPaths = ({ journalPath, eventsFile }: Flags) => ({
  journal_path: resolve(String(journalPath ?? "journal.json")),
  events_path: eventsFile === undefined ? null : resolve(String(eventsFile)),
});
