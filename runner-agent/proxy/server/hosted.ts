import { lookup } from "node:dns/promises";
import { describeFault, type NetworkFault, type Protocol, writeFault } from "../../../app/core/faults/index.ts";
import { type Endpoint, formatAddress, listenRefusal, parseListen } from "../address.ts";
import type { Armed } from "../armed.ts";
import { Relay } from "../relay.ts";
import type { ArmOptions } from "../types.ts";
import { faultOf, isUpstream, type Toxic } from "./toxics.ts";
import { ApiError } from "./wire.ts";

/** A fault that has ended is kept for a while, so that its study can still read its hits. */
const ENDED_KEPT = 256;

export interface ServerSettings {
  /** For a `listen` address that names no host. */
  host: string;
  seed: number;
}

interface ArmedToxic {
  toxic: Toxic;
  armed: Armed;
  /** From before it was last updated. */
  earlierHits: number;
  endsAt: number;
}

/** A named proxy of the long-lived server, with Toxiproxy's toxics and the faults that studies arm. */
export class Hosted {
  readonly relay: Relay;
  listen = "";
  upstream = "";
  private readonly toxics = new Map<string, ArmedToxic>();
  private readonly faults = new Map<string, Armed>();

  constructor(
    name: string,
    protocol: Protocol,
    private readonly settings: ServerSettings,
  ) {
    this.relay = new Relay(name, protocol);
  }

  async differs(listen: string, upstream: string): Promise<boolean> {
    return (
      upstream !== this.upstream ||
      (listen !== this.listen && formatAddress(await this.resolve(listen)) !== this.listen)
    );
  }

  /** A new address or upstream cuts the open connections, as disabling does. Toxics stay. */
  async configure(listen: string, upstream: string, enabled: boolean): Promise<void> {
    const { relay } = this;
    const at = await this.resolve(listen);
    const target = upstream === "" ? null : relay.checkUpstream(upstream, at);
    if (!enabled || (await this.differs(listen, upstream))) {
      await relay.stop();
      this.listen = listen;
      this.upstream = upstream;
      relay.shared.upstream = target;
    }
    if (enabled && !relay.listening) this.listen = formatAddress(await relay.listen(at));
  }

  /** A study whose fault is cleared by someone else learns that it was lost. */
  clear(): void {
    for (const armed of this.relay.shared.faults) armed.end("lost");
  }

  hasToxic(name: string): boolean {
    return this.toxics.get(name)?.armed.tally.ended === null;
  }

  toxic(name: string): ArmedToxic {
    if (!this.hasToxic(name)) throw new ApiError(404, "toxic not found");
    return this.toxics.get(name) as ArmedToxic;
  }

  /** Adds a toxic, or replaces the one of its name with no moment in between. */
  setToxic(toxic: Toxic, deadlineMs?: number): void {
    const { name } = toxic;
    const old = this.hasToxic(name) ? this.toxic(name) : undefined;
    const endsAt = deadlineMs ? performance.now() + deadlineMs : (old?.endsAt ?? Number.POSITIVE_INFINITY);
    const options = {
      seed: this.settings.seed,
      stream: `${this.relay.name}/${name}`,
      deadlineMs: endsAt - performance.now(),
      oneWay: true,
    };
    const armed = this.relay.arm(faultOf(toxic), options);
    armed.afterwards.add(() => this.toxics.get(name)?.armed === armed && this.toxics.delete(name));
    this.toxics.set(name, { toxic, armed, endsAt, earlierHits: old ? old.earlierHits + old.armed.tally.hits : 0 });
    old?.armed.end("lifted");
  }

  showToxic(name: string) {
    const { toxic, armed, earlierHits } = this.toxic(name);
    return { ...toxic, hits: earlierHits + armed.tally.hits };
  }

  showToxics() {
    const all = [...this.toxics.keys()].filter((name) => this.hasToxic(name)).map((name) => this.showToxic(name));
    return [...all.filter(isUpstream), ...all.filter((toxic) => !isUpstream(toxic))];
  }

  fault(id: string): Armed {
    const armed = this.faults.get(id);
    if (!armed) throw new ApiError(404, "fault not found");
    return armed;
  }

  addFault(id: string, fault: NetworkFault, options: Omit<ArmOptions, "seed"> & { seed?: number }): void {
    if (this.faults.get(id)?.tally.ended === null) throw new ApiError(409, "fault already exists");
    const armed = this.relay.arm(fault, { ...options, seed: options.seed ?? this.settings.seed });
    this.faults.delete(id);
    this.faults.set(id, armed);
    const ended = [...this.faults].filter(([, { tally }]) => tally.ended);
    for (const [old] of ended.slice(0, -ENDED_KEPT)) this.faults.delete(old);
  }

  showFault(id: string) {
    const { fault, tally } = this.fault(id);
    return { id, fault: writeFault(fault), description: describeFault(fault), ...tally };
  }

  /** Those that are on. */
  showFaults() {
    return [...this.faults].flatMap(([id, { tally }]) => (tally.ended ? [] : [this.showFault(id)]));
  }

  toJSON() {
    const { name, protocol, listening, shared } = this.relay;
    const { listen, upstream } = this;
    const ours = { protocol, faults: this.showFaults(), counters: shared.counters };
    return { name, listen, upstream, enabled: listening, toxics: this.showToxics(), ...ours };
  }

  /** Of a name's addresses IPv4 comes first, as in Toxiproxy. */
  private async resolve(listen: string): Promise<Endpoint> {
    const at = parseListen(listen, this.settings.host);
    const found = await lookup(at.host, { all: true }).catch((error) => {
      throw listenRefusal(`Proxy "${this.relay.name}"`, at, error);
    });
    return { host: (found.find(({ family }) => family === 4) ?? found[0])?.address ?? at.host, port: at.port };
  }
}
