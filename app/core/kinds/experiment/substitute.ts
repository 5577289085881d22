import { isRecord } from "../../document.ts";
import { mapValues, spell, type Values } from "./values.ts";

export interface Variables {
  configuration: Values;
  /** By group. */
  secrets: Values;
}

const PLACEHOLDER = /\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;
export const WHOLE_PLACEHOLDER = /^\$\{([A-Za-z_]\w*)\}$/;

/** Configuration first, then each group of secrets. Undefined for an unknown name. */
export function lookUp(name: string, { configuration, secrets }: Variables): unknown {
  const holds = (map: unknown): map is Values => isRecord(map) && Object.hasOwn(map, name);
  return [configuration, ...Object.values(secrets)].find(holds)?.[name];
}

/** One pass over a text. `write` turns a value into text, knowing all that comes before it. */
export function interpolate(
  text: string,
  variables: Variables,
  write: (value: unknown, name: string, before: string) => string = spell,
): string {
  let [result, from] = ["", 0];
  for (const { 0: written, 1: dollar, 2: bare, 3: braced, index } of text.matchAll(PLACEHOLDER)) {
    const name = bare ?? braced ?? "";
    const value = dollar ? undefined : lookUp(name, variables);
    result += text.slice(from, index);
    result += value === undefined ? (dollar ?? written) : write(value, name, result);
    from = index + written.length;
  }
  return result + text.slice(from);
}

/** Fills in placeholders, through lists and map values. A text that is exactly `${name}` takes the value's type. */
export function substitute(data: unknown, variables: Variables): unknown {
  if (Array.isArray(data)) return data.map((item) => substitute(item, variables));
  if (isRecord(data)) return mapValues(data, (item) => substitute(item, variables));
  if (typeof data !== "string" || !data.includes("$")) return data;
  const whole = WHOLE_PLACEHOLDER.exec(data)?.[1];
  const value = whole === undefined ? undefined : lookUp(whole, variables);
  return value === undefined ? interpolate(data, variables) : value;
}

export const hasVariables = ({ configuration, secrets }: Variables): boolean =>
  Object.keys(configuration).length + Object.keys(secrets).length > 0;

/** With nothing declared, arguments are left alone, so that `$$` stays the shell's. */
export const substituteArguments = (data: unknown, variables: Variables): unknown =>
  hasVariables(variables) ? substitute(data, variables) : data;
