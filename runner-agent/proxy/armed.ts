import type { Direction, NetworkFault, NetworkFaultType, Protocol } from "../../app/core/faults/index.ts";
import { seeded } from "../../app/core/random.ts";
import { coarseClock, createAlarm } from "./clock.ts";
import { compileMatch, type Subject } from "./matcher.ts";
import type { ArmOptions, Tally } from "./types.ts";

/** In TCP mode these are about a connection as a whole, so they draw once for it. */
const OF_A_CONNECTION: readonly NetworkFaultType[] = ["refuse", "limit_data", "slow_close"];

/** These ignore `direction`. */
const FIXED_WAY: Partial<Record<NetworkFaultType, Direction | "both">> = {
  reset: "both",
  refuse: "both",
  stall: "both",
  lost_reply: "to-client",
  error: "to-upstream",
  dns: "to-upstream",
};

let lastId = 0;

/** Ids only grow, so a call or a connection can tell which faults came after it. */
export const newestFaultId = () => lastId;

/** One fault on one proxy: whom it chooses, what it has done, and when it ends. */
export class Armed<Fault extends NetworkFault = NetworkFault> {
  readonly id = ++lastId;
  readonly since = performance.now();
  readonly tally: Tally = { hits: 0, delays: 0, delay_ms: 0, bytes: 0, ended: null };
  /** Run once it has ended. */
  readonly afterwards = new Set<() => void>();
  readonly matches: ((subject: Subject) => boolean) | null;
  /** It chooses everything that it matches. */
  readonly certain: boolean;
  readonly perConnection: boolean;
  private readonly way: Direction | "both";
  private readonly deadline = createAlarm(() => this.end("deadline"));
  private readonly sequences: Record<string, () => number> = {};
  private seen = 0;
  private chosen = 0;

  constructor(
    readonly fault: Fault,
    protocol: Protocol,
    private readonly options: ArmOptions,
    private readonly onEnd: (armed: Armed) => void,
  ) {
    const { type, match = {}, probability, after_calls, times, per } = fault;
    this.matches = Object.keys(match).length > 0 ? compileMatch(match) : null;
    this.certain = probability === 1 && after_calls === 0 && times === undefined;
    const whole = protocol === "tcp" ? OF_A_CONNECTION.includes(type) : type === "refuse" && this.certain;
    this.perConnection = per ? per === "connection" : type === "stall" || (whole && !this.matches);
    this.way = options.oneWay ? fault.direction : (FIXED_WAY[type] ?? fault.direction);
    this.renew(options.deadlineMs);
  }

  acts(direction: Direction): boolean {
    return this.way === direction || this.way === "both";
  }

  /** Each purpose has its own sequence, so how the network splits a call never shifts which calls are chosen. */
  random(purpose: "choice" | "call" | "piece"): () => number {
    this.sequences[purpose] ??= seeded(this.options.seed, `${this.options.stream}/${purpose}`);
    return this.sequences[purpose];
  }

  /** Asked once for each call, or connection, that it matches. */
  choose(): boolean {
    const { probability, after_calls, times = Number.POSITIVE_INFINITY } = this.fault;
    if (this.seen++ < after_calls || this.chosen >= times) return false;
    if (probability < 1 && this.random("choice")() >= probability) return false;
    this.chosen++;
    return true;
  }

  countDelay(ms: number): number {
    this.tally.delays++;
    this.tally.delay_ms += ms;
    return ms;
  }

  renew(deadlineMs: number): void {
    if (Number.isFinite(deadlineMs) && !this.tally.ended)
      coarseClock.set(this.deadline, performance.now() + deadlineMs);
  }

  end(how: NonNullable<Tally["ended"]>): void {
    if (this.tally.ended) return;
    this.tally.ended = how;
    coarseClock.clear(this.deadline);
    this.onEnd(this);
  }
}
