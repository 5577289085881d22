import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { Refusal } from "../../../../app/core/errors.ts";
import { PROVIDER_KEYS } from "../../../../app/core/kinds/agent/freeze.ts";
import type { Turn } from "../../../../app/core/kinds/agent/schema.ts";
import { send } from "../../../http/send.ts";
import { endToEnd } from "../http.ts";
import { type Json, records, string } from "../json.ts";
import { estimateTokens } from "./prices.ts";
import { type Draft, type Protocol, type Provider, wire } from "./protocol.ts";

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Where model calls go. */
export interface Upstream {
  /** What a fault's `match.host` is held against. */
  hosts(provider: Provider): string[];
  ask(protocol: Protocol, incoming: IncomingMessage, request: Json | null, signal: AbortSignal): Promise<Answer>;
}

const HOMES = { anthropic: "api.anthropic.com", openai: "api.openai.com" };
const NOT_RELAYED = /^(authorization|x-api-key|api-key|cookie|content-length|content-encoding)$/;

/** The providers, or the runner's own base URLs. Keys are added here, and nowhere in the sandbox. */
export function providers(env: NodeJS.ProcessEnv, conceal: (secret: string) => void): Upstream {
  for (const name of PROVIDER_KEYS) if (env[name]) conceal(env[name]);
  const base = (name: string, usual: string) => {
    const given = env[name] || usual;
    if (/^https?:/.test(given) && URL.canParse(given)) return new URL(given);
    throw new Refusal({
      stage: "start",
      type: "bad-base-url",
      message: `${name} is not an http or https URL. Mend or unset it.`,
    });
  };
  const bases = {
    anthropic: base("ANTHROPIC_BASE_URL", `https://${HOMES.anthropic}`),
    openai: base("OPENAI_BASE_URL", `https://${HOMES.openai}/v1`),
  };
  const bearer = (token?: string) => token && { authorization: `Bearer ${token}` };
  const keys = {
    anthropic: {
      ...bearer(env.ANTHROPIC_AUTH_TOKEN),
      ...(env.ANTHROPIC_API_KEY && { "x-api-key": env.ANTHROPIC_API_KEY }),
    },
    openai: bearer(env.OPENAI_API_KEY),
  };
  return {
    hosts: (provider) => [HOMES[provider], bases[provider].hostname],
    async ask({ provider }, incoming, request, signal) {
      const { pathname, search } = new URL(incoming.url ?? "", "http://sandbox");
      const url = new URL(bases[provider]);
      url.pathname =
        url.pathname.replace(/\/$/, "") + (provider === "openai" ? pathname.replace(/^\/v1/, "") : pathname);
      url.search ||= search;
      const headers = { ...endToEnd(incoming.headers, NOT_RELAYED), "accept-encoding": "identity", ...keys[provider] };
      const body = await send(
        url,
        { method: incoming.method, headers, signal },
        request ? JSON.stringify(request) : "",
      );
      return { status: body.statusCode ?? 502, headers: body.headers, body };
    },
  };
}

/** A reply in the form that the request asks for. */
export function answerWith(protocol: Protocol, request: Json, draft: Draft): Answer {
  const parts = request.stream ? protocol.frames(draft).map(wire) : [JSON.stringify(protocol.whole(draft))];
  const headers = { "content-type": request.stream ? "text/event-stream" : "application/json" };
  return { status: 200, headers, body: Readable.from(parts, { objectMode: false }) };
}

/** The turn after that of the latest tool result, whose id holds its number. The last turn repeats. */
export function nextTurn(turns: readonly Turn[], protocol: Protocol, request: Json): Draft {
  const items = records(request[protocol.history]).flatMap((item) => [item, ...records(item.content)]);
  const latest = items.map((item) => string(item.tool_use_id ?? item.tool_call_id ?? item.call_id)).findLast(Boolean);
  const played = Number(/^call_(\d+)_/.exec(latest ?? "")?.[1] ?? -1);
  // A request that offers no tools is a side call, such as for a title.
  const index = [request, ...items].some(({ tools }) => records(tools).length > 0) ? played + 1 : turns.length;
  const { text = "", tool, input } = turns[index] ?? turns.at(-1) ?? {};
  const written = typeof input === "string" ? input : JSON.stringify(input ?? {});
  return {
    model: string(request.model),
    text,
    tool: tool ? { id: `call_${index}_${randomUUID().slice(0, 8)}`, name: tool, input: written } : undefined,
    input_tokens: estimateTokens(JSON.stringify(request)),
    output_tokens: estimateTokens(text + written),
  };
}

/** `scripted_model`: nothing leaves the machine, and no key is needed. */
export function scripted(turns: readonly Turn[]): Upstream {
  return {
    hosts: (provider) => [HOMES[provider]],
    async ask(protocol, { url = "" }, request) {
      if (request && !url.includes("/count_tokens"))
        return answerWith(protocol, request, nextTurn(turns, protocol, request));
      const body = request ? { input_tokens: estimateTokens(JSON.stringify(request)) } : { data: [], models: [] };
      const headers = { "content-type": "application/json" };
      return { status: 200, headers, body: Readable.from([JSON.stringify(body)], { objectMode: false }) };
    },
  };
}
