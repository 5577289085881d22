import { messageOf } from "../../app/core/errors.ts";
import type { Direction, NetworkFaultType } from "../../app/core/faults/index.ts";
import type { Upstream } from "./address.ts";
import { type Armed, newestFaultId } from "./armed.ts";
import type { Subject } from "./matcher.ts";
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

/** A request with its reply: the unit that faults choose, and that hits count. */
export class Call {
  /** The client began it. A greeting from the upstream is a call too, but not an exchange. */
  asked = false;
  answered = false;
  private chosen = NO_FAULTS;
  private known = NO_FAULTS;
  private decidedUpTo = 0;
  private hitBy: Armed[] | null = null;

  constructor(
    private readonly visit: Visit,
    private readonly subject: Subject | null = null,
  ) {}

  /** Lets the faults that are on choose, in the order that calls arrive. */
  begin(subject = this.subject): readonly Armed[] {
    this.asked = true;
    return this.decide(subject, "start");
  }

  /** The faults that apply now. One that was armed after the call began draws here. */
  faults(closing = false): readonly Armed[] {
    return this.decide(this.subject, closing ? "close" : "midway");
  }

  /** Notes the upstream's reply, once. */
  answer(): void {
    if (this.asked && !this.answered) this.visit.shared.counters.exchanges++;
    this.answered = true;
  }

  /** Counts one hit for this call, however often the fault acts on it. */
  hit(armed: Armed): void {
    if (this.hitBy?.includes(armed)) return;
    this.hitBy = this.hitBy ? [...this.hitBy, armed] : [armed];
    this.visit.struck(armed);
  }

  private decide(subject: Subject | null, moment: "start" | "midway" | "close"): readonly Armed[] {
    const { visit } = this;
    const { faults } = visit.shared;
    if (faults === this.known) return this.chosen;
    const chosen = this.chosen.filter((armed) => !armed.tally.ended);
    for (const armed of faults) {
      if (armed.id <= this.decidedUpTo) continue;
      this.decidedUpTo = armed.id;
      const { type } = armed.fault;
      if (armed.matches && !(subject && armed.matches(subject))) continue;
      if (type === "stall" && armed.id <= visit.bornAfter) continue;
      // A draw that could have no effect would use up `times`.
      if (type === "error" && (moment !== "start" || chosen.some(({ fault }) => fault.type === "error"))) continue;
      if (type === "dns" && (moment !== "start" || subject?.name === undefined)) continue;
      if (type === "lost_reply" && !this.asked) continue;
      if (moment === "close" && !armed.perConnection && !armed.certain) continue;
      if (armed.perConnection ? visit.chosenBy(armed) : armed.choose()) chosen.push(armed);
    }
    this.known = faults;
    this.chosen = chosen;
    return chosen;
  }
}
