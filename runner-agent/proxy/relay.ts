import { misfit, type NetworkFault, type Protocol } from "../../app/core/faults/index.ts";
import { type Endpoint, listenRefusal, parseUpstream, proxyRefusal, sameEndpoint } from "./address.ts";
import { Armed } from "./armed.ts";
import { type Listener, listenForStreams } from "./stream/listener.ts";
import type { ArmOptions, TrafficRecord } from "./types.ts";
import { listenForDatagrams } from "./udp/listener.ts";
import { NO_FAULTS, type Shared } from "./visit.ts";

/** One proxy: its faults and counters, which last, and its listener, which may come and go. */
export class Relay {
  readonly shared: Shared;
  private listener: Listener | null = null;

  constructor(
    readonly name: string,
    readonly protocol: Protocol,
    onRecord?: (record: TrafficRecord) => void,
  ) {
    const counters = {
      connections: 0,
      active: 0,
      exchanges: 0,
      bytes_to_upstream: 0,
      bytes_to_client: 0,
      impacted: 0,
      active_impacted: 0,
      failed: 0,
      last_failure: null,
    };
    this.shared = { faults: NO_FAULTS, upstream: null, counters, waiting: new Set(), onRecord };
  }

  get listening(): boolean {
    return this.listener !== null;
  }

  async listen(at: Endpoint): Promise<Endpoint> {
    const { protocol, shared } = this;
    try {
      this.listener = await (protocol === "udp"
        ? listenForDatagrams(at, shared)
        : listenForStreams(at, protocol, shared));
    } catch (error) {
      throw listenRefusal(`Proxy "${this.name}"`, at, error);
    }
    return this.listener.bound;
  }

  /** Throws unless `text` can be the upstream of a proxy that listens at `own`. */
  checkUpstream(text: string, own: Endpoint | undefined = this.listener?.bound) {
    const upstream = parseUpstream(this.name, text, this.protocol);
    if (own && sameEndpoint(own, upstream)) {
      throw proxyRefusal("invalid-address", `Proxy "${this.name}" has itself as its upstream. Listen on another port.`);
    }
    return upstream;
  }

  arm(fault: NetworkFault, options: ArmOptions): Armed {
    const unfit = misfit(fault, this.protocol);
    if (unfit) throw proxyRefusal("unsuitable-fault", `Proxy "${this.name}": ${unfit.message}`);
    const armed = new Armed(fault, this.protocol, options, (ended) => this.remove(ended));
    this.shared.faults = [...this.shared.faults, armed];
    this.listener?.meet(armed);
    return armed;
  }

  async stop(): Promise<void> {
    const { listener } = this;
    this.listener = null;
    await listener?.close();
  }

  async close(): Promise<void> {
    for (const armed of this.shared.faults) armed.end("lifted");
    await this.stop();
  }

  /** No traffic meets the fault from here on. What it held is let go on the next turn, so that the caller never waits. */
  private remove(armed: Armed): void {
    const { shared } = this;
    const rest = shared.faults.filter((other) => other !== armed);
    shared.faults = rest.length > 0 ? rest : NO_FAULTS;
    setImmediate(() => {
      for (const action of armed.afterwards) action();
      for (const holder of [...shared.waiting]) holder.wake();
    });
  }
}
