// One HTTP exchange with the habits of Python's requests: redirects, cookies along them, and timeouts on silence.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { messageOf } from "../../../../app/core/errors.ts";
import { ActivityFailed, allowUrl, millis, type Scope } from "../scope.ts";
import { OUTPUT_LIMIT } from "./process.ts";

export interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  query?: string;
  body?: string;
  /** Seconds to connect, and seconds of silence. */
  timeout: [number | undefined, number | undefined];
  /** False accepts any certificate; a text names a file of authorities. */
  verify: boolean | string;
  /** Further tries, when no connection could be made. */
  retries?: number;
}

type Place = Pick<Scope, "host" | "env" | "cwd">;

const MAX_REDIRECTS = 30;
const CREDENTIALS = /^(authorization|cookie|x-vault-token)$/i;

/** Some servers compress whether or not they were asked to. */
const DECOMPRESS = new Map([
  ["gzip", unzipSync],
  ["deflate", unzipSync],
  ["br", brotliDecompressSync],
]);

function bodyText(bytes: Buffer, encoding = ""): string {
  const decompress = bytes.length > 0 && DECOMPRESS.get(encoding.toLowerCase());
  try {
    return (decompress ? decompress(bytes, { maxOutputLength: OUTPUT_LIMIT }) : bytes).toString();
  } catch (error) {
    throw new ActivityFailed(`its ${encoding} reply is damaged, or over the limit of 64 MiB: ${messageOf(error)}`);
  }
}

function readAuthorities(path: string): Buffer {
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return readFileSync(path);
  throw new ActivityFailed(`there is no file of certificate authorities at ${path}`);
}

function dispatcherFor({ host, env, cwd }: Place, verify: boolean | string): Dispatcher {
  const bundle = typeof verify === "string" ? verify : (env.REQUESTS_CA_BUNDLE ?? env.CURL_CA_BUNDLE);
  const tls = { rejectUnauthorized: verify !== false, ca: bundle ? readAuthorities(resolve(cwd, bundle)) : undefined };
  // The library's own timers are coarse, and would add limits that the file does not ask for.
  const options = { headersTimeout: 0, bodyTimeout: 0, connect: { ...tls, timeout: 0 } };
  // On a runner a plan can set variables, and a proxy of its choosing would be a way round the policy.
  const variable = (name: string) =>
    (host.local ? env : host.env)[name] ?? (host.local ? env : host.env)[name.toUpperCase()];
  const [httpProxy, httpsProxy] = ["http_proxy", "https_proxy"].map(
    (name) => variable(name) ?? variable("all_proxy") ?? "",
  );
  if (!httpProxy && !httpsProxy) return new Agent(options);
  const proxying = { httpProxy, httpsProxy, noProxy: variable("no_proxy") ?? "", requestTls: tls, proxyTunnel: false };
  return new EnvHttpProxyAgent({ ...options, ...proxying });
}

async function exchange(place: Place, url: URL, sent: HttpRequest, signal?: AbortSignal) {
  allowUrl(place.host, url);
  const dispatcher = dispatcherFor(place, sent.verify);
  let [connected, timedOut] = [false, false];
  let timer: NodeJS.Timeout | undefined;
  const cut = () => void dispatcher.destroy();
  const allow = (seconds: number | undefined) => {
    clearTimeout(timer);
    if (seconds === undefined) return;
    timer = setTimeout(() => {
      timedOut = true;
      cut();
    }, millis(seconds));
  };
  dispatcher.on("connect", () => {
    connected = true;
    allow(sent.timeout[1]);
  });
  allow(sent.timeout[0]);
  signal?.addEventListener("abort", cut);
  try {
    const { method, body } = sent;
    const given = new Set(Object.keys(sent.headers).map((name) => name.toLowerCase()));
    const usual = Object.entries({ accept: "*/*", "user-agent": "shakedown" }).filter(([name]) => !given.has(name));
    const headers = { ...Object.fromEntries(usual), ...sent.headers };
    const reply = await request(url, {
      dispatcher,
      method: method as "GET",
      headers,
      body,
      responseHeaders: "raw",
    } as object);
    const chunks: Buffer[] = [];
    let size = 0;
    allow(sent.timeout[1]);
    for await (const chunk of reply.body) {
      allow(sent.timeout[1]);
      size += chunk.length;
      if (size > OUTPUT_LIMIT) throw new ActivityFailed("its reply is over the limit of 64 MiB");
      chunks.push(chunk);
    }
    const raw = reply.headers as unknown as string[];
    const pairs = raw.flatMap((name, at) => (at % 2 ? [] : [[name, raw[at + 1] ?? ""] as const]));
    return { status: reply.statusCode, pairs, bytes: Buffer.concat(chunks) };
  } catch (error) {
    if (error instanceof ActivityFailed || signal?.aborted) throw error;
    if (!connected && sent.retries) return { retry: true } as const;
    const cause = timedOut ? "timed out" : messageOf(error);
    throw new ActivityFailed(
      timedOut && connected ? "activity took too long to complete" : `failed to connect to ${sent.url}: ${cause}`,
    );
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cut);
    cut();
  }
}

export async function send(place: Place, first: HttpRequest, signal?: AbortSignal) {
  if (!/^https?:\/\//i.test(first.url) || !URL.canParse(first.url))
    throw new Error(`"${first.url}" is not an http or https URL.`);
  const sent = { ...first, headers: { ...first.headers } };
  const drop = (names: RegExp) => {
    sent.headers = Object.fromEntries(Object.entries(sent.headers).filter(([name]) => !names.test(name)));
  };
  let url = new URL(first.url);
  if (first.query) url.search += `${url.search ? "&" : ""}${first.query}`;
  if (url.username) {
    const login = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    sent.headers.Authorization = `Basic ${Buffer.from(login).toString("base64")}`;
  }
  const cookies = new Map<string, string>();

  for (let redirects = 0; redirects <= MAX_REDIRECTS; ) {
    signal?.throwIfAborted();
    const reply = await exchange(place, url, sent, signal);
    if ("retry" in reply) {
      sent.retries = (sent.retries ?? 1) - 1;
      continue;
    }
    const { status, pairs, bytes } = reply;
    const all = (wanted: string) =>
      pairs.flatMap(([name, value]) => (name.toLowerCase() === wanted.toLowerCase() ? value : []));
    const [location] = all("location");
    if (!location || ![301, 302, 303, 307, 308].includes(status)) {
      const text = bodyText(bytes, all("content-encoding")[0]);
      return { status, text, headers: Object.fromEntries(pairs.map(([name]) => [name, all(name).join(", ")])) };
    }
    for (const cookie of all("set-cookie")) cookies.set(cookie.split("=", 1)[0] ?? "", cookie.split(";", 1)[0] ?? "");
    const next = new URL(location, url);
    const upgrade = next.host === url.host && next.protocol === "https:";
    if (next.origin !== url.origin && !upgrade) {
      drop(CREDENTIALS);
      cookies.clear();
    } else if (cookies.size > 0)
      sent.headers.Cookie = [first.headers.Cookie ?? [], ...cookies.values()].flat().join("; ");
    if (status < 307) {
      if (sent.method === "POST" || (status > 301 && sent.method !== "HEAD")) sent.method = "GET";
      sent.body = undefined;
      drop(/^content-(type|length)$/i);
    }
    url = next;
    redirects++;
  }
  throw new ActivityFailed(`${first.url} redirects more than ${MAX_REDIRECTS} times`);
}
