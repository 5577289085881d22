import { distance } from "fastest-levenshtein";
import type * as z from "zod";
import type { Path, Refusable } from "./document.ts";

/** ` Did you mean "x"?` when a known name is near, and otherwise the known names. */
export function suggest(written: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const away = (name: string) => distance(written.slice(0, 100).toLowerCase(), name.toLowerCase());
  const near = known.reduce((best, name) => (away(name) < away(best) ? name : best));
  const close = away(near) <= Math.max(2, near.length / 3);
  return close ? ` Did you mean "${near}"?` : ` Known here: ${known.join(", ")}.`;
}

/** Checks a document (or `value`, which stands at `base` in it) against a schema, and refuses at the place of the fault. */
export function conform<Schema extends z.ZodType>(
  document: Refusable,
  schema: Schema,
  value: unknown = document.value,
  base: Path = [],
): z.output<Schema> {
  const result = schema.safeParse(value, { error: wording });
  if (result.success) return result.data;
  const { path, message } = mostTelling(result.error.issues, base);
  throw document.refuse(path, message);
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
    return `unknown key.${suggest(issue.keys[0] ?? "", known)}`;
  }
  if (issue.input === undefined) return "this key is required.";
  if (issue.input === null && issue.code === "invalid_type") return "it has no value. Give it one.";
  if (issue.code === "invalid_value" && typeof issue.input === "string") {
    return `"${issue.input}" is not known.${suggest(issue.input, issue.values.map(String))}`;
  }
  if (issue.code === "invalid_union" && typeof issue.discriminator === "string" && Array.isArray(issue.options)) {
    const written = (issue.input as Record<string, unknown>)[issue.discriminator];
    const known = issue.options.map(String);
    if (written === undefined) return `this key is required. Choose from: ${known.join(", ")}.`;
    return `${JSON.stringify(written)} is not known.${suggest(String(written), known)}`;
  }
  return undefined;
}

/** A misspelt key also shows up as a missing one, and the misspelling is the cause. */
function mostTelling(issues: readonly z.core.$ZodIssue[], base: Path): { path: Path; message: string } {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (!issue) return { path: base, message: "not valid." };
  const path = [...base, ...issue.path];
  if (issue.code === "unrecognized_keys") return { path: [...path, issue.keys[0] ?? ""], message: issue.message };
  if (issue.code === "invalid_key") return mostTelling(issue.issues, path);
  if (issue.code === "invalid_union") {
    const fitting = issue.errors.filter((branch) => !branch.some((i) => i.code === "invalid_type" && !i.path.length));
    const [nearest] = fitting.sort((a, b) => a.length - b.length);
    if (nearest) return mostTelling(nearest, path);
  }
  return { path, message: issue.message };
}
