export interface Alarm {
  /** On the `performance.now()` clock. */
  at: number;
  /** Its place in the heap, or -1 when it is not set. */
  slot: number;
  ring(): void;
}

export const createAlarm = (ring: () => void): Alarm => ({ at: 0, slot: -1, ring });

/** Node's timers count whole milliseconds and may run one late, so the last stretch is slept in naps. */
const LAST_STRETCH_MS = 2;
/** Sockets are polled between naps, so this is the most that a nap adds to other traffic. */
const NAP_MS = 0.15;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const pillow = new Int32Array(new SharedArrayBuffer(4));

/** Alarms in a binary heap, behind one timer. An alarm never rings early. */
class Clock {
  private readonly heap: Alarm[] = [];
  private timer: NodeJS.Timeout | undefined;
  private wakingFor = Number.POSITIVE_INFINITY;

  constructor(private readonly precise: boolean) {}

  set(alarm: Alarm, at: number): void {
    alarm.at = at;
    if (alarm.slot < 0) alarm.slot = this.heap.push(alarm) - 1;
    this.settle(alarm);
    if (at < this.wakingFor) this.schedule();
  }

  clear(alarm: Alarm): void {
    if (alarm.slot < 0) return;
    const last = this.heap.pop() as Alarm;
    if (last !== alarm) {
      last.slot = alarm.slot;
      this.settle(last);
    }
    alarm.slot = -1;
  }

  private settle(alarm: Alarm): void {
    const { heap } = this;
    let { slot } = alarm;
    for (;;) {
      let next = (slot - 1) >> 1;
      if (slot === 0 || (heap[next] as Alarm).at <= alarm.at) {
        next = 2 * slot + 1;
        if (next + 1 < heap.length && (heap[next + 1] as Alarm).at < (heap[next] as Alarm).at) next++;
        if (next >= heap.length || (heap[next] as Alarm).at >= alarm.at) break;
      }
      const other = heap[next] as Alarm;
      heap[slot] = other;
      other.slot = slot;
      slot = next;
    }
    heap[slot] = alarm;
    alarm.slot = slot;
  }

  private schedule(): void {
    clearTimeout(this.timer);
    this.wakingFor = this.heap[0]?.at ?? Number.POSITIVE_INFINITY;
    if (this.heap.length === 0) return;
    const wait = this.wakingFor - performance.now();
    if (this.precise && wait < LAST_STRETCH_MS) {
      this.wakingFor = Number.NEGATIVE_INFINITY;
      setImmediate(this.tick);
    } else {
      const whole = this.precise ? Math.floor(wait - 1) : Math.ceil(wait);
      this.timer = setTimeout(this.tick, Math.min(Math.max(1, whole), LONGEST_TIMER_MS)).unref();
    }
  }

  private readonly tick = (): void => {
    const { heap } = this;
    this.wakingFor = Number.NEGATIVE_INFINITY;
    const wait = (heap[0]?.at ?? 0) - performance.now();
    if (this.precise && wait > 0 && wait < LAST_STRETCH_MS) Atomics.wait(pillow, 0, 0, Math.min(wait, NAP_MS));
    // An alarm that is set while these ring waits for the next turn, so that sockets are never starved.
    const now = performance.now();
    for (let alarm = heap[0]; alarm && alarm.at < now; alarm = heap[0]) {
      this.clear(alarm);
      alarm.ring();
    }
    this.schedule();
  };
}

/** For delays that a study measures: right to a fraction of a millisecond. */
export const fineClock = new Clock(true);
/** For pacing and deadlines, where a millisecond is of no account. */
export const coarseClock = new Clock(false);
export type { Clock };
