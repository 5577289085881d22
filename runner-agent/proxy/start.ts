import { formatAddress, parseListen, reachable } from "./address.ts";
import { Relay } from "./relay.ts";
import type { FaultProxy, ProxyOptions } from "./types.ts";

/** Starts a proxy in this process. It is listening when this resolves; a port that is taken is a `Refusal`. */
export async function startProxy({
  name,
  protocol = "tcp",
  listen,
  upstream,
  onRecord,
}: ProxyOptions): Promise<FaultProxy> {
  const relay = new Relay(name, protocol, onRecord);
  const at = parseListen(listen);
  if (upstream !== undefined) relay.shared.upstream = relay.checkUpstream(upstream, at);
  const endpoint = reachable(await relay.listen(at));
  return {
    ...endpoint,
    address: formatAddress(endpoint),
    protocol,
    async setUpstream(text) {
      relay.shared.upstream = relay.checkUpstream(text);
    },
    async arm(fault, options) {
      const armed = relay.arm(fault, options);
      return {
        hits: async () => armed.tally.hits,
        tally: async () => ({ ...armed.tally }),
        async lift() {
          armed.end("lifted");
          return { ...armed.tally };
        },
      };
    },
    counters: async () => ({ ...relay.shared.counters }),
    close: () => relay.close(),
  };
}
