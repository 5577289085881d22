import { type Json, parseObject, record, records } from "../json.ts";

const block = (text: string) => ({ type: "text", text });

export const errorResult = (text: string): Json => ({ content: [block(text)], isError: true });

/** A successful result of this text. A client throws unless it also fits the tool's output schema. */
export function madeUpResult(text: string, schema: unknown): Json {
  const content = text === "" ? [] : [block(text)];
  if (!schema) return { content };
  const given = parseObject(text) ?? {};
  const least = record(leastValue(record(schema), text, record(schema), 0));
  const fits = Object.keys(given).length > 0 && Object.keys(least).every((key) => key in given);
  return { content, structuredContent: fits ? given : least };
}

/** The least that satisfies a JSON Schema's shape, with `text` for its strings. */
function leastValue(schema: Json, text: string, root: Json, depth: number): unknown {
  const inner = (of: unknown) => (depth < 16 ? leastValue(record(of), text, root, depth + 1) : null);
  if (typeof schema.$ref === "string")
    return inner(
      schema.$ref
        .split("/")
        .slice(1)
        .reduce((at, key) => record(at[key]), root),
    );
  if ("const" in schema) return schema.const;
  if (Array.isArray(schema.enum)) return schema.enum[0];
  const [choice] = records(schema.anyOf ?? schema.oneOf ?? schema.allOf);
  if (choice) return inner(choice);
  const type = [schema.type].flat()[0];
  if (type === "object") {
    const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
    return Object.fromEntries(required.map((key) => [key, inner(record(schema.properties)[key])]));
  }
  if (type === "array") return schema.minItems ? [inner(schema.items)] : [];
  if (type === "number" || type === "integer") return schema.minimum ?? 0;
  return type === "boolean" ? false : type === "null" ? null : text;
}

/** Adds text to both forms of a result, since a client may show its model either. */
export function withText(result: Json, text: string): Json {
  const content = [...records(result.content), block(text)];
  const structured = structuredClone(result.structuredContent);
  let longest: { holder: Json; key: string; value: string } | undefined;
  const queue = [structured];
  for (const holder of queue) {
    for (const [key, value] of typeof holder === "object" && holder ? Object.entries(holder) : []) {
      if (typeof value !== "string") queue.push(value);
      else if (value.length > (longest?.value.length ?? -1)) longest = { holder: holder as Json, key, value };
    }
  }
  if (longest) longest.holder[longest.key] = `${longest.value}\n${text}`;
  return { ...result, content, ...(longest && { structuredContent: structured }) };
}

const FILLER = "0000 entry ok 0000 entry ok 0000 entry ok 0000 entry ok 0000 entry ok 0000 entry ok\n";

export const padded = (result: Json, size: number): Json => withText(result, "".padEnd(size, FILLER));
