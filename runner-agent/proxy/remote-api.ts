import { isRecord } from "../../app/core/document.ts";
import { messageOf } from "../../app/core/errors.ts";
import { proxyRefusal } from "./address.ts";

/** Long enough for a loaded server, and short enough that a stopping run is not held up for long. */
const TIMEOUT_MS = 5000;

/** Resolves to the reply's JSON, or to null for 404. Any other failure is a `Refusal`. */
export type Ask = <Reply>(method: string, path: string, body?: object) => Promise<Reply | null>;

export function remoteApi(url: string, token: string | undefined): { ask: Ask; origin: string; host: string } {
  const base = URL.parse(url.includes("://") ? url : `http://${url}`);
  if (!base || !/^https?:$/.test(base.protocol)) {
    throw proxyRefusal("invalid-address", "A remote proxy is named by its API's URL, such as http://127.0.0.1:8474.");
  }
  const secret = token ?? decodeURIComponent(base.password);
  const { origin } = base;
  const refusal = (type: string, message: string) => proxyRefusal(type, `The remote proxy at ${origin} ${message}`);

  const ask: Ask = async <Reply>(method: string, path: string, body?: object) => {
    const { status, text } = await fetch(`${origin}${base.pathname.replace(/\/$/, "")}${path}`, {
      method,
      headers: secret ? { authorization: `Bearer ${secret}` } : {},
      body: body && JSON.stringify(body),
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch((error) => {
        throw refusal(
          "remote-unreachable",
          `did not answer (${messageOf(error)}). Is \`shakedown proxy\` running there?`,
        );
      });
    if (status === 404 || status === 204) return null;
    if (status === 401) throw refusal("remote-token", "needs its token. Give the value of its SHAKEDOWN_PROXY_TOKEN.");
    const reply = parse(text);
    if (!isRecord(reply)) throw refusal("remote-unsuitable", `answered ${status} without JSON. Check the URL.`);
    if (status >= 300) throw refusal("remote-refused", `refused: ${reply.error}`);
    return reply as Reply;
  };
  return { ask, origin, host: base.hostname.replace(/^\[|\]$/g, "") };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
