import { setTimeout as sleep } from "node:timers/promises";
import type { CommandLoad } from "../../../app/core/kinds/service/spec.ts";
import { howItEnded, lastOutput, type Run } from "./run.ts";

const PAUSE_MS = 50;

/** Keeps an outside load tool running: whenever it exits, it is started again. */
export function keepLoading(run: Run, { command, env }: CommandLoad) {
  const over = new AbortController();
  const launch = { ...run.values.command(command, env), name: "load", signal: over.signal };
  let failure: string | null = null;
  const loop = (async () => {
    for (let first = true; !over.signal.aborted; first = false) {
      const child = run.context.spawn({ ...launch, record: first });
      const exit = await child.exited;
      if (exit.code !== 0) failure ??= `${howItEnded(exit)}.${lastOutput(child.tail())}`;
      await child.stop();
      await sleep(PAUSE_MS);
    }
  })().catch((error) => {
    failure = `could not be started: ${error}`;
  });
  return {
    /** How it first failed, if it has. */
    failure: () => failure,
    stop(): Promise<void> {
      over.abort();
      return loop;
    },
  };
}
