import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../app/core/errors.ts";
import type { EventOf } from "../../../app/core/events.ts";
import type { Place, ServiceEvents } from "../../../app/core/kinds/service/events.ts";
import { Evidence } from "../../../app/core/kinds/service/evidence.ts";
import type { Spec } from "../../../app/core/kinds/service/spec.ts";
import type { Exit } from "../../process/child.ts";
import type { RunContext } from "../engine.ts";
import { Values } from "./values.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

type Placed = Exclude<keyof ServiceEvents, "setup.started">;

/** What every part of one run shares. */
export class Run {
  readonly spec: Spec;
  readonly context: RunContext<ServiceEvents>;
  readonly values: Values;
  readonly evidence = new Evidence();
  /** Where the run is now. It is replaced, never changed, so that late facts can keep the place where they began. */
  place: Place = { repetition: 0, trial: 0 };
  trials = 0;
  private readonly started = performance.now();

  constructor(spec: Spec, context: RunContext<ServiceEvents>) {
    this.spec = spec;
    this.context = context;
    this.values = new Values(spec, context);
  }

  now(): number {
    return Math.round(performance.now() - this.started);
  }

  record<Type extends Placed>(type: Type, fact: Omit<ServiceEvents[Type], keyof Place>, place = this.place): void {
    const event = { seq: 0, at: 0, type, data: { ...place, ...fact } } as EventOf<ServiceEvents>;
    this.evidence.add(event);
    this.context.emit(event.type, event.data);
  }

  /** Throws when the run is stopped. Resolves early, and to true, when `cut` aborts. */
  async wait(ms: number, cut?: AbortSignal): Promise<boolean> {
    const { signal } = this.context;
    await sleep(Math.max(0, ms), undefined, { signal: cut ? AbortSignal.any([signal, cut]) : signal }).catch(() => {});
    signal.throwIfAborted();
    return cut?.aborted ?? false;
  }

  /** Waits for `work` to settle, for at most `ms`. Throws as soon as the run is stopped. */
  async until(work: Promise<unknown>, ms = MAX_TIMER_MS): Promise<void> {
    const over = new AbortController();
    const end = () => over.abort();
    work.then(end, end);
    await this.wait(ms, over.signal);
  }

  /** The result of `work`, unless the run is stopped first. */
  async during<Value>(work: Promise<Value>): Promise<Value> {
    await this.until(work);
    return work;
  }

  /** Fills in a URL of the study, and checks it against the runner's policy. */
  target(template: string): string {
    const text = this.values.text(template);
    const url = URL.canParse(text) ? new URL(text) : null;
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw cannotStart("invalid-url", `${template} does not give a URL that starts with http:// or https://.`);
    }
    this.context.allowTarget(
      url.hostname.replace(/^\[|\]$/g, ""),
      Number(url.port || (url.protocol === "https:" ? 443 : 80)),
    );
    return text;
  }
}

export const cannotStart = (type: string, message: string) => new Refusal({ stage: "start", type, message });

export function howItEnded({ code, signal, timedOut }: Exit): string {
  return timedOut ? "timed out" : signal ? `was ended by ${signal}` : `exited with ${code}`;
}

export const lastOutput = (tail: string): string =>
  tail.trim() ? `\nIts last output:\n${tail.trimEnd()}` : "\nIt printed nothing.";

export const lastLine = (tail: string): string =>
  tail.trim() ? `: ${tail.trim().split("\n").at(-1)?.slice(0, 200)}` : "";
