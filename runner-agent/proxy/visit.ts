import { messageOf } from "../../app/core/errors.ts";
import type { Direction, NetworkFaultType } from "../../app/core/faults/index.ts";
import type { Upstream } from "./address.ts";
import { type Armed, newestFaultId } from "./armed.ts";
import type { Counters, TrafficRecord } from "./types.ts";

/** What a proxy's connections share. `faults` is replaced on each change, so its identity tells that one happened. */
export interface Shared {
  faults: readonly Armed[];
  upstream: Upstream | null;
  readonly counters: Counters;
  /** Whatever holds traffic back. Each is woken when a fault ends. */
  readonly waiting: Set<{ wake(): void }>;
  readonly onRecord?: (record: TrafficRecord) => void;
}

export const NO_FAULTS: readonly Armed[] = [];

/** The account of one connection, or of one UDP request. */
export class Visit {
  /** Faults with a higher id were armed while it was open. */
  readonly bornAfter = newestFaultId();
  private readonly openedAt = Date.now();
  private toUpstream = 0;
  private toClient = 0;
  private struckBy: NetworkFaultType[] | null = null;
  private error: string | null = null;
  private drawn: WeakMap<Armed, boolean> | null = null;

  constructor(
    readonly shared: Shared,
    private readonly peer: string,
  ) {
    shared.counters.connections++;
    shared.counters.active++;
  }

  /** Whether a fault that draws once for each connection chose this one. */
  chosenBy(armed: Armed): boolean {
    this.drawn ??= new WeakMap();
    const chosen = this.drawn.get(armed) ?? armed.choose();
    this.drawn.set(armed, chosen);
    return chosen;
  }

  carried(direction: Direction, bytes: number): void {
    if (direction === "to-client") {
      this.toClient += bytes;
      this.shared.counters.bytes_to_client += bytes;
    } else {
      this.toUpstream += bytes;
      this.shared.counters.bytes_to_upstream += bytes;
    }
  }

  struck(armed: Armed): void {
    armed.tally.hits++;
    if (!this.struckBy) {
      this.struckBy = [];
      this.shared.counters.impacted++;
      this.shared.counters.active_impacted++;
    }
    if (!this.struckBy.includes(armed.fault.type)) this.struckBy.push(armed.fault.type);
  }

  failed(error: unknown): void {
    if (this.error !== null) return;
    this.error = this.shared.counters.last_failure = messageOf(error);
    this.shared.counters.failed++;
  }

  leave(): void {
    this.shared.counters.active--;
    if (this.struckBy) this.shared.counters.active_impacted--;
    this.shared.onRecord?.({
      client: this.peer,
      opened_at: this.openedAt,
      duration_ms: Date.now() - this.openedAt,
      bytes_to_upstream: this.toUpstream,
      bytes_to_client: this.toClient,
      faults: this.struckBy ?? [],
      error: this.error,
    });
  }
}
