import { suggest } from "../../app/core/conform.ts";
import type { Protocol } from "../../app/core/faults/index.ts";
import { formatAddress, parseListen, parseUpstream, proxyRefusal, reachable, sameEndpoint } from "./address.ts";
import { leaseFault } from "./lease.ts";
import { remoteApi } from "./remote-api.ts";
import type { ArmedFault, Counters, FaultProxy, RemoteOptions } from "./types.ts";

interface State {
  listen: string;
  upstream: string;
  enabled: boolean;
  protocol: Protocol;
  counters?: Counters;
}

/** A handle on one proxy of a running `shakedown proxy`. Closing it lifts its own faults, and traffic keeps flowing. */
export async function connectProxy(options: RemoteOptions): Promise<FaultProxy> {
  const { name, protocol, create, leaseMs = 5000 } = options;
  const { ask, origin, host } = remoteApi(options.url, options.token);
  const path = `/proxies/${encodeURIComponent(name)}`;
  const refusal = (type: string, message: string) => proxyRefusal(type, `Proxy "${name}" at ${origin} ${message}`);

  const found = await ask<State>("GET", path);
  const fresh = { name, protocol, listen: String(create?.listen ?? ""), upstream_later: true };
  const state = found ?? (create ? await ask<State>("POST", "/proxies", fresh) : null);
  if (!state) {
    const known = Object.keys((await ask<object>("GET", "/proxies")) ?? {});
    throw refusal("remote-missing", `does not exist. Create it there first.${suggest(name, known)}`);
  }
  if (!state.counters) {
    throw refusal(
      "remote-unsuitable",
      "has no hit counters or deadlines. Run `shakedown proxy` in place of Toxiproxy.",
    );
  }
  if (!state.enabled) throw refusal("remote-unsuitable", "is disabled, so no traffic passes it. Enable it first.");
  if (protocol && protocol !== state.protocol) {
    throw refusal(
      "remote-unsuitable",
      `speaks ${state.protocol}, not ${protocol}. Write protocol: ${state.protocol} beside its remote.`,
    );
  }

  const endpoint = reachable(parseListen(state.listen), host);
  const armed = new Set<ArmedFault>();
  return {
    ...endpoint,
    address: formatAddress(endpoint),
    protocol: state.protocol,
    async setUpstream(upstream) {
      const wanted = parseUpstream(name, upstream, state.protocol);
      if (!found?.upstream) await ask("PATCH", path, { upstream });
      else if (!sameEndpoint(wanted, parseUpstream(name, found.upstream, state.protocol))) {
        throw refusal("remote-unsuitable", `leads to ${found.upstream}, not ${upstream}. Make the two agree.`);
      }
    },
    async arm(fault, armOptions) {
      const lease = await leaseFault(ask, path, fault, armOptions, leaseMs);
      armed.add(lease);
      return lease;
    },
    async counters() {
      const counters = (await ask<State>("GET", path))?.counters;
      if (!counters) throw refusal("remote-missing", "was deleted during the run.");
      return counters;
    },
    async close() {
      await Promise.all([...armed].map((fault) => fault.lift()));
      if (!found) await ask("DELETE", path);
    },
  };
}
