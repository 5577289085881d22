import { parseDuration } from "../../app/core/units.ts";
import { table } from "../../app/report/terminal.ts";
import { formatTime } from "../../app/report/words.ts";
import type { Flags } from "../engines/engine.ts";
import { listFlag } from "../list-flag.ts";
import { homeFolder } from "../paths.ts";
import type { Output } from "./command.ts";
import { usage } from "./failure.ts";
import { wholeFlag } from "./options.ts";

export const textFlag = (value: unknown): string | undefined => listFlag(value)[0];

export function durationFlag(name: string, value: unknown): number | undefined {
  if (value === undefined) return undefined;
  const ms = parseDuration(String(value));
  if (ms === null) throw usage(`--${name} takes a duration with a unit, such as 12h or 90d, not "${value}".`);
  return Math.round(ms);
}

/** Ids go into paths and messages, so anything else, such as a token pasted by mistake, is not sent or repeated. */
export function idParam(text: string | undefined, prefix: string, listedBy: string): { param: { id: string } } {
  if (text && new RegExp(`^${prefix}_\\w+$`).test(text)) return { param: { id: text } };
  throw usage(`That is not an id of the form ${prefix}_...\nFind one with: shakedown ${listedBy}`);
}

export const pageQuery = (flags: Flags) => ({
  limit: wholeFlag(flags, "limit", 1, 200),
  cursor: textFlag(flags.cursor),
});

export const when = (time: string | null): string => (time ? formatTime(time) : "");

export function printPage<Item>(
  out: Output,
  page: { items: Item[]; next_cursor?: string | null },
  columns: Record<string, (item: Item) => string>,
): number {
  const rows = page.items.map((item) => Object.values(columns).map((cell) => cell(item)));
  const more = page.next_cursor ? `\nFor older ones, add --cursor ${page.next_cursor}` : "";
  out.result(page, rows.length > 0 ? table(Object.keys(columns), rows) + more : "There are none.");
  return 0;
}

/** The database that `serve` and `migrate` work on. */
export async function databaseOf(flags: Flags) {
  if (flags.server)
    throw usage("This command works on a database, not through a server. Give --database, not --server.");
  const { homeDatabase } = await import("../../app/entry/node.ts");
  const { SHAKEDOWN_DATABASE, SHAKEDOWN_DATABASE_TOKEN } = process.env;
  const database = textFlag(flags.database) || SHAKEDOWN_DATABASE?.trim() || homeDatabase(homeFolder());
  return { database, databaseToken: SHAKEDOWN_DATABASE_TOKEN?.trim() };
}
