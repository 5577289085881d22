/** How many waiters wake in one turn of the event loop, so that the first of 500 is answered before the rest ask. */
const WAKE_AT_ONCE = 8;

/** Wakes long polls within this process. What another process writes is found by looking again every `pollMs`. */
export class Signals {
  private readonly waiters = new Map<string, Set<() => void>>();
  private closing = false;

  constructor(
    private readonly pollMs: number,
    /** Each look is a subrequest on Workers, so a wait ends early there and the client asks again. */
    readonly maxWaitMs: number,
  ) {}

  get closed(): boolean {
    return this.closing;
  }

  notify(topic: string): void {
    const waiting = [...(this.waiters.get(topic) ?? [])];
    const wakeSome = () => {
      for (const wake of waiting.splice(0, WAKE_AT_ONCE)) wake();
      if (waiting.length > 0) setTimeout(wakeSome);
    };
    wakeSome();
  }

  /** Ends every wait, now and later. */
  close(): void {
    this.closing = true;
    for (const topic of this.waiters.keys()) this.notify(topic);
  }

  /** Calls `look` until it finds something, `waitMs` is over or the caller has gone. */
  async until<Found>(
    topic: string,
    { waitMs, signal }: { waitMs: number; signal?: AbortSignal },
    look: () => Promise<Found | undefined>,
  ): Promise<Found | undefined> {
    const deadline = Date.now() + Math.min(waitMs, this.maxWaitMs);
    for (;;) {
      const left = deadline - Date.now();
      if (left <= 0 || this.closing) return look();
      // Listening starts before the look, so that a change between the two is not missed.
      const { woken, wake } = this.listen(topic, Math.min(left, this.pollMs), signal);
      try {
        const found = await look();
        if (found !== undefined) return found;
        await woken;
      } finally {
        wake();
      }
      if (signal?.aborted || this.closing) return undefined;
    }
  }

  private listen(topic: string, ms: number, signal?: AbortSignal) {
    const waiting = this.waiters.get(topic) ?? new Set();
    this.waiters.set(topic, waiting);
    let wake = () => {};
    const woken = new Promise<void>((resolve) => {
      wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        if (waiting.delete(wake) && waiting.size === 0) this.waiters.delete(topic);
        resolve();
      };
    });
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
    waiting.add(wake);
    return { woken, wake };
  }
}
