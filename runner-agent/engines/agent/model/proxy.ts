import type { IncomingMessage, ServerResponse } from "node:http";
import { text as readText } from "node:stream/consumers";
import { messageOf } from "../../../../app/core/errors.ts";
import { pause, whileOpen } from "../http.ts";
import { bodyOf, digestOf, parseObject, records, sendJson, string, textIn } from "../json.ts";
import type { Scene } from "../scene.ts";
import { anthropic } from "./anthropic.ts";
import type { Purse } from "./budget.ts";
import { chat } from "./chat.ts";
import type { Exchange } from "./exchange.ts";
import { cutPoint, FAILURES, type Failure, failOutright } from "./faults.ts";
import { forward } from "./forward.ts";
import { admit } from "./meter.ts";
import type { Protocol } from "./protocol.ts";
import { failedCommands, responses } from "./responses.ts";
import { trim } from "./trim.ts";
import type { Upstream } from "./upstream.ts";

const METERED = new Map([
  ["POST /v1/messages", anthropic],
  ["POST /v1/chat/completions", chat],
  ["POST /v1/responses", responses],
  ["POST /v1/responses/compact", responses],
]);
/** These cost nothing. Any other route could spend, or reach the account's data, with the real key. */
const FREE = /^(POST \/v1\/messages\/count_tokens|GET \/v1\/models(\/\w[\w.:-]*)?)$/;

export function modelProxy(scene: Scene, upstream: Upstream, purses: [Purse, Purse]) {
  return async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const route = `${incoming.method} ${incoming.url?.split("?", 1)[0]}`;
    const metered = METERED.get(route);
    const protocol: Protocol = metered ?? (incoming.headers["anthropic-version"] ? anthropic : chat);
    const refuse = (status: number, message: string) => sendJson(response, status, protocol.error(status, message));
    if (!metered && !FREE.test(route)) return refuse(404, `The sandbox's model proxy does not serve ${route}.`);
    const signal = whileOpen(response);
    const text = await bodyOf(incoming);
    const request = parseObject(text);
    if (!metered) {
      const { status, body } = await upstream.ask(protocol, incoming, request, signal);
      const answer = scene.context.redact(await readText(body));
      return void response.writeHead(status, { "content-type": "application/json" }).end(answer);
    }
    if (!request || !string(request.model))
      return refuse(400, "The body must be uncompressed JSON that names a model.");

    const history = request[protocol.history];
    const digest = digestOf(JSON.stringify([request.model, history]));
    const input = textIn(records(history).at(-1) ?? history);
    const call = scene.recorder.begin("model", string(request.model), {
      digest,
      input,
      failures: failedCommands(history),
    });
    try {
      await disturb({ ...scene, protocol, incoming, request, response, signal, call }, upstream, purses);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else refuse(502, scene.context.redact(`The model provider could not be reached: ${messageOf(error)}`));
      call.end(false, { output: messageOf(error) });
    }
  };
}

async function disturb(exchange: Exchange, upstream: Upstream, purses: [Purse, Purse]): Promise<void> {
  const { protocol, request, response, signal, call, injector, recorder } = exchange;
  const asked = string(request.model);
  const offer = { model: asked, hosts: upstream.hosts(protocol.provider) };

  for (const hit of injector.due(["llm.latency"], offer)) {
    call.landed(hit);
    await pause(hit.fault.delay_s, signal);
    if (signal.aborted) return call.end(false);
  }

  let cut: Failure | undefined;
  for (const hit of injector.due(FAILURES, offer, ({ id }) => id !== "llm.stream_end" || Boolean(request.stream))) {
    if (!request.stream || cutPoint(hit.fault) === undefined) {
      cut?.release();
      return failOutright(hit, exchange);
    }
    if (cut) hit.release();
    cut ??= hit;
  }

  const changes = [...injector.due(["llm.context_trim", "llm.model_degrade"], offer)].filter(({ fault, release }) => {
    const changed = fault.id === "llm.context_trim" ? trim(request, protocol, fault) : request.model !== fault.to_model;
    if (fault.id === "llm.model_degrade") request.model = fault.to_model;
    if (!changed) release();
    return changed;
  });

  const meter = await admit(request, protocol, purses, exchange);
  if (meter && !recorder.stopped && !signal.aborted) {
    return forward(exchange, upstream, meter, { changes, cut, disguise: request.model === asked ? undefined : asked });
  }
  meter?.read(null, false);
  const reason = recorder.stopped?.reason ?? "its client left";
  sendJson(response, 402, protocol.error(402, `Not forwarded: ${reason}.`));
  call.end(false, { output: `Not forwarded: ${reason}.` });
}
