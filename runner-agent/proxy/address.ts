import { isIPv6 } from "node:net";
import { messageOf, Refusal } from "../../app/core/errors.ts";
import type { Protocol } from "../../app/core/faults/index.ts";

export interface Endpoint {
  host: string;
  port: number;
}

export interface Upstream extends Endpoint {
  tls: boolean;
  /** The `Host` header to send, when the upstream was given as a URL. */
  authority: string | null;
}

export const proxyRefusal = (type: string, message: string) => new Refusal({ stage: "start", type, message });

export const formatAddress = ({ host, port }: Endpoint) => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

function split(text: string): Endpoint | null {
  const [, bracketed, plain, port] = /^(?:\[([\w:.%]+)\]|([\w.-]*)):(\d{1,5})$/.exec(text.trim()) ?? [];
  return port && Number(port) <= 65535 ? { host: bracketed ?? plain ?? "", port: Number(port) } : null;
}

/** Resolvers differ on whether `localhost` is IPv4 or IPv6 first, and every client can reach IPv4. */
export const plainHost = (host: string) => (host === "localhost" ? "127.0.0.1" : host);

export const sameEndpoint = (a: Endpoint, b: Endpoint) =>
  a.port === b.port && plainHost(reachable(a).host) === plainHost(reachable(b).host);

export function parseListen(listen: string | number = 0, defaultHost = "127.0.0.1"): Endpoint {
  const text = String(listen).trim() || "0";
  const endpoint = split(/^\d+$/.test(text) ? `:${text}` : text);
  if (!endpoint) {
    throw proxyRefusal("invalid-address", `Cannot listen on "${text}". Write host:port, such as 127.0.0.1:26379.`);
  }
  return { host: plainHost(endpoint.host) || defaultHost, port: endpoint.port };
}

export function parseUpstream(name: string, text: string, protocol: Protocol): Upstream {
  const endpoint = split(text);
  if (endpoint?.port) return { host: endpoint.host || "127.0.0.1", port: endpoint.port, tls: false, authority: null };
  const url = /^\s*https?:\/\//i.test(text) && protocol !== "udp" ? URL.parse(text) : null;
  if (url?.pathname !== "/" || url.search || url.username || url.password) {
    // The text is not repeated: a connection URL often holds a password.
    const asUrl = protocol === "udp" ? "" : ", or as an http(s) URL with no path or password";
    throw proxyRefusal(
      "invalid-address",
      `Proxy "${name}" has an upstream that is not an address. Write it as host:port, such as 127.0.0.1:6379 or [::1]:6379${asUrl}.`,
    );
  }
  const secure = url.protocol === "https:";
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (secure ? 443 : 80)),
    tls: secure && protocol === "http",
    authority: url.host,
  };
}

export function listenRefusal(who: string, endpoint: Endpoint, error: unknown): Refusal {
  const start = `${who} cannot listen on ${formatAddress(endpoint)}`;
  if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") {
    return proxyRefusal("port-taken", `${start}: port ${endpoint.port} is taken. Free it, or choose another.`);
  }
  return proxyRefusal("cannot-listen", `${start}: ${messageOf(error)}. Choose an address of this machine.`);
}

/** Where to connect to reach a listener. A wildcard is reached at `fallback`. */
export function reachable({ host, port }: Endpoint, fallback = "127.0.0.1"): Endpoint {
  return { host: host === "0.0.0.0" || host === "::" ? fallback : host, port };
}
