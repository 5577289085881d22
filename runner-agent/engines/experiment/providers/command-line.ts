import {
  hasVariables,
  interpolate,
  substitute,
  WHOLE_PLACEHOLDER,
} from "../../../../app/core/kinds/experiment/substitute.ts";
import { equal, isMap, spell, type Values } from "../../../../app/core/kinds/experiment/values.ts";
import { quote } from "../../../process/shell.ts";
import { ActivityFailed, type Scope } from "../scope.ts";
import { asArgument, asShellText } from "./shell-text.ts";

type Known = Pick<Scope, "configuration" | "secrets" | "written">;

/** A list runs without a shell and a text runs in one. Either way, a value from outside the file stays text. */
export function commandLine(scope: Known, program: string, args: unknown, extra: Values = {}): string | string[] {
  const fill = (text: string, protect: (value: string, before: string) => string | null) => {
    if (!hasVariables(scope)) return text;
    return interpolate(text, scope, (value, name, before) => {
      const own = Object.hasOwn(scope.written, name) && equal(scope.written[name], value);
      const safe = own ? spell(value) : protect(spell(value), before);
      if (safe !== null) return safe;
      throw new ActivityFailed(
        `the value of \${${name}} cannot be kept from running as shell code in this place. Pass it as an argument of its own`,
      );
    });
  };
  const whole = (item: unknown) =>
    typeof item !== "string" || WHOLE_PLACEHOLDER.test(item) ? substitute(item, scope) : item;
  const added = Object.entries(extra).flat().map(spell);

  const given = typeof args === "string" ? whole(args) : args;
  if (typeof args === "string" && !isMap(given) && !Array.isArray(given)) {
    const start = `${quote(program)} `;
    return [start + fill(args, (value, before) => asShellText(value, start + before)), ...added.map(quote)].join(" ");
  }
  const words = [program];
  for (const item of isMap(given) ? Object.entries(given).flat() : [given ?? []].flat()) {
    // The items of a list that was itself a value have been filled in already.
    const value = given === args ? whole(item) : item;
    if (value === null) continue;
    const isText = given === args && typeof item === "string";
    const word = isText ? fill(item, (text, before) => asArgument(text, words, before)) : spell(value);
    if (word !== "") words.push(word);
  }
  return [...words, ...added];
}
