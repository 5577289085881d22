import type { NetworkFault, NetworkFaultType, Protocol } from "../../app/core/faults/index.ts";

/** A proxy in this process (`startProxy`) or inside a `shakedown proxy` (`connectProxy`). */
export interface FaultProxy {
  /** Where clients connect, as `host:port`. */
  readonly address: string;
  readonly host: string;
  readonly port: number;
  readonly protocol: Protocol;
  /** `host:port`, or an http(s) URL. New connections go there; until it is set they are reset. Throws a `Refusal`. */
  setUpstream(upstream: string): Promise<void>;
  /** Takes effect at once, on open connections too. Faults add up, in the order armed. Throws a `Refusal`. */
  arm(fault: NetworkFault, options: ArmOptions): Promise<ArmedFault>;
  counters(): Promise<Counters>;
  /** Lifts this handle's faults. A proxy that it started stops listening and cuts its connections. */
  close(): Promise<void>;
}

export interface ProxyOptions {
  /** Names it in messages. */
  name: string;
  /** Default: tcp. */
  protocol?: Protocol;
  /** `host:port`, or a port on 127.0.0.1. Default: a free port on 127.0.0.1. */
  listen?: string | number;
  upstream?: string;
  /** Called as each connection or UDP exchange ends. */
  onRecord?(record: TrafficRecord): void;
}

export interface ArmOptions {
  seed: number;
  /** Names this fault's own sequence of the seed, such as `repetition-1/fault-0`. */
  stream: string;
  /** The fault ends by itself after this long, whatever becomes of the caller. `Infinity` for never. */
  deadlineMs: number;
  /** Holds even a `reset` to its `direction`, as toxics and experiments expect. Not for a remote proxy. */
  oneWay?: boolean;
}

export interface ArmedFault {
  /** The calls that it has acted on so far. */
  hits(): Promise<number>;
  tally(): Promise<Tally>;
  /** Never waits for traffic, and may be called again. A remote proxy that cannot be reached makes it throw. */
  lift(): Promise<Tally>;
}

export interface Tally {
  hits: number;
  /** How many delays it has drawn, and their sum. */
  delays: number;
  delay_ms: number;
  /** Bytes that passed under it. */
  bytes: number;
  /** Null while it is on. `lost`: a remote proxy dropped it early (a lapsed lease, a reset or a restart). */
  ended: "lifted" | "deadline" | "lost" | null;
}

/** Totals since the proxy started, but for the two `active` ones. In UDP, each request counts as a connection. */
export interface Counters {
  connections: number;
  active: number;
  /** A client's write that the upstream answered; in HTTP mode, a request that it answered. */
  exchanges: number;
  bytes_to_upstream: number;
  bytes_to_client: number;
  /** Connections that a fault acted on. */
  impacted: number;
  active_impacted: number;
  /** Connections that ended in an error that no fault caused. */
  failed: number;
  last_failure: string | null;
}

export interface TrafficRecord {
  client: string;
  /** Milliseconds since the epoch. */
  opened_at: number;
  duration_ms: number;
  bytes_to_upstream: number;
  bytes_to_client: number;
  /** The types of the faults that acted on it. */
  faults: NetworkFaultType[];
  error: string | null;
}

export interface RemoteOptions {
  /** The API of a `shakedown proxy`, such as `http://127.0.0.1:8474`. */
  url: string;
  /** The proxy's name there. */
  name: string;
  token?: string;
  /** When given, a proxy there of another protocol is refused. */
  protocol?: Protocol;
  /** Creates the proxy if it is missing, and then deletes it on `close`. One that exists is never repointed. */
  create?: { listen?: string | number };
  /** How long a fault outlives its last renewal. Default: 5 s. */
  leaseMs?: number;
}
