import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { formatAddress, listenRefusal, plainHost, proxyRefusal } from "../address.ts";
import { createApi } from "./api.ts";
import { Registry } from "./registry.ts";

export interface ServeOptions {
  host: string;
  port: number;
  seed: number;
  token?: string;
  /** The proxies to start with, as `POST /populate` takes them. */
  config?: unknown;
}

/** The long-lived proxy server. Its proxies listen before its API answers. */
export async function serveProxies({ host, port, seed, token, config = [] }: ServeOptions) {
  const refuse = (error: unknown) => {
    throw listenRefusal("The proxy's API", { host, port }, error);
  };
  const { address } = await lookup(plainHost(host)).catch(refuse);
  if (!token && !address.startsWith("127.") && address !== "::1") {
    throw proxyRefusal(
      "token-required",
      `On ${host}, anyone who can reach the API could redirect or break your traffic. Set SHAKEDOWN_PROXY_TOKEN, or leave out --host.`,
    );
  }
  const registry = new Registry({ host: address, seed });
  const server = createServer(getRequestListener(createApi(registry, token).fetch));
  const close = async () => {
    server.close().closeAllConnections();
    await registry.close();
  };
  try {
    await registry.populate(config);
    await once(server.listen(port, address), "listening").catch(refuse);
  } catch (error) {
    await close();
    throw error;
  }
  const url = `http://${formatAddress({ host: address, port: (server.address() as AddressInfo).port })}`;
  return { url, proxies: [...registry.proxies.values()].map((proxy) => proxy.toJSON()), close };
}
