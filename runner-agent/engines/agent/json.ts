import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isRecord } from "../../../app/core/document.ts";
import { readAtMost } from "../../read-text.ts";

/** JSON from an agent, a model or a server may have any shape, and these read it without trusting one. */
export type Json = Record<string, unknown>;

export const record = (value: unknown): Json => (isRecord(value) ? value : {});
export const records = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isRecord) : []);
export const string = (value: unknown): string => (typeof value === "string" ? value : "");
export const count = (value: unknown): number => (typeof value === "number" && value > 0 && value < 1e12 ? value : 0);

export function parseObject(text: string): Json | null {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : null;
  } catch {
    return null;
  }
}

/** The text in a string, a content block or a list of them. */
export function textIn(content: unknown): string {
  if (Array.isArray(content)) return content.map(textIn).filter(Boolean).join("\n");
  return isRecord(content) ? textIn(content.text ?? content.content ?? content.output) : string(content);
}

export const digestOf = (data: string): string => createHash("sha256").update(data).digest("hex").slice(0, 16);

/** The largest request that a provider takes. */
const MOST_BYTES = 32 * 2 ** 20;

export async function bodyOf(message: IncomingMessage): Promise<string> {
  const body = await readAtMost(message, MOST_BYTES);
  if (!body) throw new Error("The body is over the limit of 32 MiB.");
  return body.toString();
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: object = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
