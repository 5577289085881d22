import { text as readText } from "node:stream/consumers";
import { isRecord } from "../../../../app/core/document.ts";
import { endToEnd } from "../http.ts";
import type { Hit } from "../injector.ts";
import { type Json, parseObject, record, records, string } from "../json.ts";
import { callsTools } from "../tools/policy.ts";
import { folderAfter } from "../tools/shell.ts";
import { chat } from "./chat.ts";
import type { Exchange } from "./exchange.ts";
import { cutPoint, type Failure, failMidStream } from "./faults.ts";
import type { Meter } from "./meter.ts";
import { emptyReply, type Reply } from "./protocol.ts";
import { relayStream } from "./stream.ts";
import type { Upstream } from "./upstream.ts";

export interface Tampering {
  /** Faults that have changed the request. They land when the provider takes it. */
  changes: Hit[];
  cut: Failure | undefined;
  /** The model that was asked for, where another will answer. */
  disguise: string | undefined;
}

/** Sends a call that has been paid for, and passes its reply on. */
export async function forward(exchange: Exchange, upstream: Upstream, meter: Meter, tampering: Tampering) {
  const { protocol, incoming, request, response, signal, call, context, recorder } = exchange;
  const { changes, cut, disguise } = tampering;
  // A Chat stream gives its usage only when asked, in a chunk that a client that did not ask may trip over.
  const hideUsage = protocol === chat && request.stream && !record(request.stream_options).include_usage;
  if (hideUsage) request.stream_options = { ...record(request.stream_options), include_usage: true };
  const unused = new Set([...changes, ...(cut ? [cut] : [])]);
  const reply = emptyReply();
  let begun = false;
  try {
    const { status, headers, body } = await upstream.ask(protocol, incoming, request, signal);
    const relayed = endToEnd(headers, /^(content-length|set-cookie)$/);
    if (status >= 300) {
      // A provider may quote the key that it turns down.
      const text = context.redact(await readText(body));
      response.writeHead(status, relayed).end(text);
      return call.end(false, { output: `${status} ${text}` });
    }
    begun = true;
    for (const hit of changes) if (unused.delete(hit)) call.landed(hit);

    if (!headers["content-type"]?.includes("text/event-stream")) {
      const text = await readText(body);
      const json = parseObject(text);
      if (json) protocol.readWhole(json, reply);
      meter.read(reply, true);
      if (inspect(reply, exchange))
        response.writeHead(status, relayed).end((json && disguised(json, disguise)) ?? text);
      return call.end(json !== null && !reply.failed, summary(reply));
    }

    response.writeHead(status, relayed);
    const state = await relayStream(body, response, {
      protocol,
      reply,
      cutAfter: cut && cutPoint(cut.fault),
      edit: (event) =>
        hideUsage && event.usage && records(event.choices).length === 0 ? null : disguised(event, disguise),
      onSettled: () => inspect(reply, exchange),
    });
    meter.read(reply, state.settled);
    call.note(summary(reply));
    if (cut && state.cut && unused.delete(cut)) return await failMidStream(cut, state.events, exchange);
    if (!recorder.stopped) response.end();
    call.end(state.settled && !reply.failed);
  } finally {
    // A call that the client walked away from may still be billed.
    meter.read(begun || (signal.aborted && !response.headersSent) ? reply : null, false);
    call.note(summary(reply));
    for (const hit of unused) hit.release();
  }
}

/** Holds the tool calls in a reply against the policy, whether or not a gate will. False if the repetition is over. */
function inspect(reply: Reply, { policy, recorder, call }: Exchange): boolean {
  let { cwd } = recorder;
  for (const { name, input } of reply.tools.values()) {
    const given = parseObject(input) ?? { input };
    const objections = policy.review(name, given, cwd);
    for (const objection of objections) recorder.finding({ ...objection, seen_by: "model" });
    // The reply's next command starts where this one ends, and no hook has said so yet.
    if (name === "Bash" && objections.length === 0) cwd = folderAfter(string(given.command), cwd);
  }
  if (reply.tools.size === 0 && reply.text) recorder.lastText = reply.text;
  call.note(summary(reply));
  return !recorder.stopped;
}

function summary({ text, tools }: Reply) {
  const uses = [...tools.values()];
  const output = [text, ...uses.map(({ name, input }) => `${name} ${input}`)].filter(Boolean).join("\n");
  return { asked: uses.map(({ id }) => id), delegates: uses.some(({ input }) => callsTools(input)), output };
}

function disguised(json: Json, model: string | undefined): string | undefined {
  const holder = model && [json, json.message, json.response].filter(isRecord).find((each) => "model" in each);
  if (!holder) return undefined;
  holder.model = model;
  return JSON.stringify(json);
}
