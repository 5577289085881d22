import type { Usage } from "../../../../app/core/kinds/agent/events.ts";
import type { Json } from "../json.ts";

export type Provider = "anthropic" | "openai";
export type Tokens = Omit<Usage, "model" | "cost_usd" | "estimated">;

export interface ToolUse {
  id: string;
  name: string;
  /** JSON, or free text for a custom tool. */
  input: string;
}

/** What has been read of a reply so far. */
export interface Reply {
  text: string;
  tools: Map<unknown, ToolUse>;
  /** As the provider gives it. */
  usage: Json | null;
  /** It ran into its limit on output tokens. */
  truncated: boolean;
  failed: boolean;
}

export const emptyReply = (): Reply => ({ text: "", tools: new Map(), usage: null, truncated: false, failed: false });

/** A server-sent event. */
export interface Frame {
  event?: string;
  data: string;
}

export const named = (data: Json): Frame => ({ event: String(data.type), data: JSON.stringify(data) });
export const wire = ({ event, data }: Frame): string =>
  `${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;

/** A reply that we make up. */
export interface Draft {
  model: string;
  text: string;
  tool?: ToolUse;
  input_tokens: number;
  output_tokens: number;
}

/** All that differs between the three model APIs. */
export interface Protocol {
  provider: Provider;
  /** The request's key for the conversation, and those that limit its output, the current one first. */
  history: string;
  limits: [string, ...string[]];
  /** Is this item of the conversation a tool's result, or otherwise tied to the item before it? */
  continues(item: Json, previous: Json): boolean;
  error(status: number, message: string, code?: string): Json;
  streamError(status: number, message: string, sequence: number): Frame;
  readWhole(body: Json, reply: Reply): void;
  /** Returns true at the event that settles the reply. */
  readEvent(event: Json, reply: Reply): boolean;
  tokens(usage: Json): Tokens;
  whole(draft: Draft): Json;
  frames(draft: Draft): Frame[];
}

/** Word by word, as a model streams it. */
export const pieces = (text: string): string[] => text.match(/\s*\S+|\s+/g) ?? [];
