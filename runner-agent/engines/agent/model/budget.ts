import { usd } from "../../../../app/core/kinds/agent/describe.ts";

/** A ceiling, what was spent under it, and what calls in flight may still spend. */
export class Purse {
  spent = 0;
  readonly holds = new Set<{ amount: number; settled: Promise<void> }>();

  constructor(
    readonly name: string,
    readonly ceiling: number,
  ) {}

  get left(): number {
    return this.ceiling - this.spent;
  }

  get reason(): string {
    const verb = this.left < 0 ? "is over" : "and its next model call would pass";
    return `the ${this.name} has cost ${usd(this.spent)}${this.left < 0 ? ", which" : ","} ${verb} the ceiling of ${usd(this.ceiling)}`;
  }
}

export interface Quote {
  input: number;
  perOutputToken: number;
  /** The output tokens that the request allows, and the fewest with which it is worth sending. */
  wanted: number;
  fewest: number;
}

export interface Grant {
  /** The output tokens that are paid for. */
  tokens: number;
  /** The purse with least left. */
  tightest: Purse;
  settle(cost: number): void;
}

/**
 * Sets aside the most that a call can cost, before it is sent. It waits while other calls hold what it needs, and
 * returns the purse at fault if the call cannot be afforded at all.
 */
export async function reserve(purses: readonly [Purse, ...Purse[]], quote: Quote): Promise<Grant | Purse> {
  for (;;) {
    const tightest = purses.reduce((a, b) => (b.left < a.left ? b : a));
    const spare = tightest.left - quote.input;
    const tokens =
      quote.perOutputToken > 0 ? Math.min(quote.wanted, Math.floor(spare / quote.perOutputToken)) : quote.wanted;
    if (spare < 0 || tokens < Math.min(quote.wanted, quote.fewest)) return tightest;

    const amount = quote.input + tokens * quote.perOutputToken;
    const held = (purse: Purse) => [...purse.holds].reduce((sum, hold) => sum + hold.amount, 0);
    const busy = purses.find((purse) => purse.holds.size > 0 && held(purse) + amount > purse.left);
    if (busy) {
      await Promise.race([...busy.holds].map((hold) => hold.settled));
      continue;
    }
    let done = () => {};
    const hold = { amount, settled: new Promise<void>((resolve) => (done = resolve)) };
    for (const purse of purses) purse.holds.add(hold);
    const settle = (cost: number) => {
      for (const purse of purses) if (purse.holds.delete(hold)) purse.spent += cost;
      done();
    };
    return { tokens, tightest, settle };
  }
}
