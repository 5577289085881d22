import type { ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { type Json, parseObject } from "../json.ts";
import { type Protocol, type Reply, wire } from "./protocol.ts";

export interface Relay {
  protocol: Protocol;
  reply: Reply;
  /** Stop after this many events or, in a shorter stream, before the one that would settle the reply. */
  cutAfter?: number;
  /** Returns an event's new text, null to drop it, or undefined to leave it as it came. */
  edit(event: Json): string | null | undefined;
  /** Called before the event that settles the reply is passed on. False withholds it, and all after it. */
  onSettled(): boolean;
}

/** Passes on each event as soon as it is whole. It leaves the response open, for the caller to end or to break. */
export async function relayStream(body: Readable, response: ServerResponse, relay: Relay) {
  const state = { events: 0, cut: false, settled: false };
  let pending = "";
  const parser = createParser({
    onComment: (comment) => {
      if (!state.cut) pending += `: ${comment}\n\n`;
    },
    onEvent({ event, data }) {
      state.cut ||= state.events === relay.cutAfter;
      if (state.cut) return;
      const json = parseObject(data);
      if (json && relay.protocol.readEvent(json, relay.reply) && !state.settled) {
        state.cut = relay.cutAfter !== undefined || !relay.onSettled();
        if (state.cut) return;
        state.settled = true;
      }
      const edited = json ? relay.edit(json) : undefined;
      if (edited === null) return;
      state.events++;
      pending += wire({ event, data: edited ?? data });
    },
  });
  response.flushHeaders();
  try {
    for await (const text of body.setEncoding("utf8")) {
      parser.feed(text);
      if (pending) response.write(pending);
      pending = "";
      if (state.cut) break;
    }
  } catch (error) {
    // Some clients hang up as soon as they have the whole reply.
    if (!state.settled) throw error;
  }
  return state;
}
