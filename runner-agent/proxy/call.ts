import type { Armed } from "./armed.ts";
import type { Subject } from "./matcher.ts";
import { NO_FAULTS, type Visit } from "./visit.ts";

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
