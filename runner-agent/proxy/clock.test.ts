import { expect, it } from "vitest";
import { seeded } from "../../app/core/random.ts";
import { until } from "../../test/support/wait.ts";
import { coarseClock, createAlarm, fineClock } from "./clock.ts";

it.each([fineClock, coarseClock])("rings in order, never early, and not once cleared (%#)", async (clock) => {
  const random = seeded(1, "alarms");
  const rung = [];
  const alarms = Array.from({ length: 600 }, (_, at) => createAlarm(() => rung.push([alarms[at], performance.now()])));
  // Each is set twice, so that it moves in the heap.
  for (const alarm of [...alarms, ...alarms]) clock.set(alarm, performance.now() + random() * 60);
  for (const alarm of alarms.slice(400)) clock.clear(alarm);
  await until(() => rung.length >= 400);
  expect(rung.map(([alarm]) => alarm)).toEqual(alarms.slice(0, 400).sort((a, b) => a.at - b.at));
  expect(rung.filter(([alarm, time]) => time < alarm.at)).toEqual([]);
});
