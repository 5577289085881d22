import type { EventOf } from "../../events.ts";
import type { LoadSample } from "../../load.ts";
import type { JudgedWindow, Place, Reading, ServiceEvents, Traffic, TrialPlan } from "./events.ts";

/** What was recorded in one trial, or in a repetition before its first. */
export interface Stage extends Place {
  /** Null before the first trial. */
  plan: TrialPlan | null;
  samples: LoadSample[];
  readings: Reading[];
  traffic: Traffic[];
  closed: Partial<Record<JudgedWindow, { early: boolean }>>;
  armed: ServiceEvents["fault.armed"][];
  lifted: ServiceEvents["fault.lifted"][];
  checks: ServiceEvents["check.finished"][];
  down: ServiceEvents["service.down"][];
  finished: boolean;
}

/** A run's events, sorted by where they belong. The engine keeps one too, to steer by the same facts that are judged. */
export class Evidence {
  private readonly stages = new Map<string, Stage>();

  constructor(events: readonly EventOf<ServiceEvents>[] = []) {
    for (const event of events) this.add(event);
  }

  get all(): Stage[] {
    return [...this.stages.values()];
  }

  get baselines(): Stage[] {
    return this.all.filter(({ trial }) => trial === 0);
  }

  get trials(): Stage[] {
    return this.all.filter(({ plan }) => plan !== null);
  }

  at({ repetition, trial }: Place): Stage {
    const key = `${repetition}/${trial}`;
    const stage = this.stages.get(key) ?? {
      ...{ repetition, trial, plan: null, closed: {}, finished: false },
      ...{ samples: [], readings: [], traffic: [], armed: [], lifted: [], checks: [], down: [] },
    };
    this.stages.set(key, stage);
    return stage;
  }

  add({ type, data }: EventOf<ServiceEvents>): void {
    if (type === "repetition.started") this.at(data);
    else if (type === "trial.started") this.at(data).plan = data;
    else if (type === "trial.finished") this.at(data).finished = true;
    else if (type === "window.closed") this.at(data).closed[data.window] = data;
    else if (type === "load.sampled") this.at(data).samples.push(data);
    else if (type === "signal.sampled") this.at(data).readings.push(data);
    else if (type === "traffic.counted") this.at(data).traffic.push(data);
    else if (type === "fault.armed") this.at(data).armed.push(data);
    else if (type === "fault.lifted") this.at(data).lifted.push(data);
    else if (type === "check.finished") this.at(data).checks.push(data);
    else if (type === "service.down") this.at(data).down.push(data);
  }
}

export const during = <Item extends { window: string }>(items: readonly Item[], window: string): Item[] =>
  items.filter((item) => item.window === window);
