import { mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { EventOf, RunEvent } from "../../app/core/events.ts";
import type { Kind } from "../../app/core/kind.ts";
import type { Plan } from "../../app/core/plan.ts";
import type { Frontend } from "../engines/engine.ts";
import type { Output } from "./command.ts";

/** Tells a run as it happens: in words on stderr, and line by line in the events file. */
export function watchProgress(kind: Kind, plan: Plan, frontend: Frontend, out: Output, eventsFile: string | undefined) {
  if (eventsFile) mkdirSync(dirname(eventsFile), { recursive: true });
  const file = eventsFile ? openSync(eventsFile, "w") : null;
  const linesOf = frontend.eventLines?.(plan.spec) ?? ((event: EventOf) => [event]);
  const events: EventOf[] = [];

  function onEvent(received: RunEvent): void {
    const event = received as EventOf;
    if (frontend.afterRun) events.push(event);
    // Telling is no part of the run, and must not break it off with a fault on.
    try {
      if (file !== null) for (const line of linesOf(event)) writeFileSync(file, `${JSON.stringify(line)}\n`);
      const told = kind.narrate(event);
      if (told) out.say(told.text, told);
    } catch (error) {
      out.say(`warning: event ${event.seq} could not be shown or written: ${error}`);
    }
  }

  return { onEvent, events };
}
