// Plays activities: one with its pauses and hooks, or a whole list.
import type { Ending, Place } from "../../../app/core/kinds/experiment/events.ts";
import {
  type Activity,
  type Control,
  type Entry,
  isRef,
  type Tolerance,
} from "../../../app/core/kinds/experiment/file.ts";
import { runRecord } from "../../../app/core/kinds/experiment/history.ts";
import { BYPASS, BypassArguments, REPEAT, RepeatArguments } from "../../../app/core/kinds/experiment/native.ts";
import { namedActivities } from "../../../app/core/kinds/experiment/spec.ts";
import { substitute } from "../../../app/core/kinds/experiment/substitute.ts";
import { equal, parseNumber, plainNumbers, spell, type Values } from "../../../app/core/kinds/experiment/values.ts";
import { type Attempt, accepts, attempt, storable, traceOf } from "./attempt.ts";
import { announce, applying, argumentsOf, around } from "./controls/hooks.ts";
import type { Invocation } from "./providers/invoke.ts";
import { readArguments } from "./providers/native.ts";
import { emit, type Run } from "./run.ts";
import { wait } from "./scope.ts";

export interface Played {
  id: number;
  activity: Activity;
  ending: Ending;
  /** In a hypothesis. */
  met: boolean;
}

export type Lookup = (entry: Entry) => Activity;

/** The target gives what to do. The entry gives `background` and, if it has one, the tolerance. */
export function lookupIn({ spec }: Run): Lookup {
  let named: Map<string, Activity> | undefined;
  return (entry) => {
    if (!isRef(entry)) return entry;
    named ??= namedActivities(spec.experiment);
    const target = named.get(entry.ref);
    if (!target) throw new Error(`No activity is named "${entry.ref}".`);
    return { ...target, background: entry.background, tolerance: entry.tolerance ?? target.tolerance };
  };
}

const native = (controls: Control[], module: string) => controls.filter(({ provider }) => provider.module === module);

function isSkipped(run: Run, { type, name }: Activity, controls: Control[]): boolean {
  if (run.spec.dry === "activities" || run.spec.dry === `${type}s`) return true;
  return native(controls, BYPASS).some((control) => {
    const { target_type, target_names } = readArguments(BypassArguments, argumentsOf(run, control));
    return target_type === type || target_names?.includes(name);
  });
}

async function pause(run: Run, written: unknown, signal?: AbortSignal): Promise<void> {
  if (!written || run.spec.dry === "pause") return;
  const seconds = parseNumber(spell(substitute(written, run) || 0));
  if (seconds >= 0) return wait(seconds, signal);
  // A rollback is played whatever is wrong with its pause.
  if (signal) throw new Error(`The pause ${written} is not a number of seconds.`);
}

async function playOnce(
  run: Run,
  activity: Activity,
  controls: Control[],
  place: Place,
  how: Invocation,
): Promise<Played> {
  const isProbe = place !== "method" && place !== "rollbacks";
  let id = 0;
  let [record, shown]: (Values | null)[] = [null, null];
  const recordNow = () => {
    const step = run.history.steps.get(id);
    return step ? runRecord(step) : null;
  };
  const state = () => {
    record = recordNow();
    shown = JSON.parse(JSON.stringify(record));
    return shown;
  };

  const { ending, result } = await around(
    run,
    { ...how, level: "activity", controls, context: activity, state },
    async () => {
      const skipped = isSkipped(run, activity, controls);
      if (!skipped && activity.pauses?.before) await pause(run, activity.pauses.before, how.signal);
      id = ++run.lastId;
      emit(run, "activity.started", {
        id,
        place,
        activity: plainNumbers(activity),
        background: !isProbe && how.background === true,
      });
      await announce(run, "start_activity", () => [activity]);
      const done: Attempt = skipped
        ? { ending: { output: null, duration: 0, skipped }, result: { output: null } }
        : await attempt(run, activity, how);
      emit(run, "activity.completed", { ...storable(run, done.ending), id });
      await announce(run, "activity_completed", () => [activity, recordNow()]);
      if (done.unforeseen && place === "method") throw done.unforeseen;
      how.signal?.throwIfAborted();
      if (!skipped) await pause(run, activity.pauses?.after, how.signal);
      return done;
    },
  );

  const changes = Object.entries(shown ?? {}).filter(([key, value]) =>
    key === "output" ? !equal(value, record?.[key]) : !(key in (record ?? {})),
  );
  const fields: Values = Object.fromEntries(changes);
  if (changes.length > 0) emit(run, "activity.amended", { id, fields: storable(run, fields) });
  const played = { id, activity, ending, met: !ending.exception };
  if (!isProbe || ending.exception || ending.skipped) return played;
  try {
    const met = await accepts(
      run,
      activity.tolerance as Tolerance,
      "output" in fields ? { output: fields.output } : result,
      how,
    );
    return { ...played, met };
  } catch (error) {
    how.signal?.throwIfAborted();
    emit(run, "probe.unjudged", { id, exception: traceOf(error) });
    return { ...played, met: false };
  }
}

/** Plays an activity, and the copies that the repeat control asks for, for as long as `goOn` holds. */
export async function play(
  run: Run,
  activity: Activity,
  place: Place,
  how: Invocation,
  goOn: (last: Played) => boolean,
) {
  const controls = applying(run, activity.controls);
  const [repeat] = native(controls, REPEAT).map((control) => readArguments(RepeatArguments, argumentsOf(run, control)));
  let last = await playOnce(run, activity, controls, place, how);
  const played = [last];
  const count = repeat?.break_if_previous_iteration_failed && last.ending.exception ? 0 : (repeat?.repeat_count ?? 0);
  while (played.length < count && goOn(last)) {
    last = await playOnce(run, { ...activity, iteration_index: played.length }, controls, place, how);
    played.push(last);
  }
  return played;
}
