import { randomInt } from "node:crypto";
import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { parseDocument } from "../../../app/core/document.ts";
import { serveProxies } from "../../proxy/server/serve.ts";
import { ApiError } from "../../proxy/server/wire.ts";
import { readText } from "../../read-text.ts";
import type { Handler } from "../command.ts";
import { usage } from "../failure.ts";
import { wholeFlag } from "../options.ts";
import { stopSignal } from "../signals.ts";

const proxy: Handler = async ({ flags, out }) => {
  // Sockets outlive young collections, so V8 would otherwise grow its young generation by tens of megabytes.
  setFlagsFromString("--semi-space-growth-factor=1");
  // Its young collections are so short that waking helper threads costs more than it saves.
  setFlagsFromString("--no-parallel-scavenge");
  const stopped = once(stopSignal(out), "abort");
  const seed = wholeFlag(flags, "seed", 0) ?? randomInt(2 ** 31);
  const { url, proxies, close } = await serveProxies({
    host: String(flags.host).replace(/^\[|\]$/g, "") || "127.0.0.1",
    port: wholeFlag(flags, "port", 0, 65535) ?? 0,
    token: String(flags.token ?? process.env.SHAKEDOWN_PROXY_TOKEN ?? "").trim() || undefined,
    config: flags.config === undefined ? [] : parseDocument(await readText(String(flags.config))).value,
    seed,
  }).catch((error) => {
    if (!(error instanceof ApiError)) throw error;
    const cause = error.message.replace(/^bad request body: /, "").replace(/[^.?]$/, "$&.");
    throw usage(`${flags.config}: ${cause} It should be a list of {"name", "listen", "upstream"}.`);
  });
  const lines = proxies.map(
    ({ name, listen, upstream, protocol, enabled }) =>
      `  ${name}: ${listen} -> ${upstream} (${protocol}${enabled ? "" : ", disabled"})`,
  );
  out.result({ url, seed, proxies }, [`The fault proxy's API is at ${url} (seed ${seed}).`, ...lines].join("\n"));
  await stopped;
  await close();
  return 0;
};
export default proxy;
