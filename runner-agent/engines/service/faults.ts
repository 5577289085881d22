import { setTimeout as sleep } from "node:timers/promises";
import type { CommandFault, Fault, ProcessFault, ProxyFault } from "../../../app/core/kinds/service/faults.ts";
import { describeFault } from "../../../app/core/kinds/service/faults.ts";
import { landingMs, lingerMs } from "../../../app/core/kinds/service/spec.ts";
import type { Child } from "../../process/child.ts";
import type { FaultProxy } from "../../proxy/index.ts";
import { howItEnded, lastLine, type Run } from "./run.ts";
import type { RunningService } from "./service.ts";
import type { Stack } from "./stack.ts";

/** The engine lifts a fault on time. The proxy's own deadline, this much later, is for when it cannot. */
const DEADLINE_SLACK_MS = 5000;

export interface Effect {
  hits: number | null;
  /** Why it cannot be said to have landed. */
  note: string | null;
}

export interface Armed {
  /** Resolves when it has taken effect, or failed to. */
  settled?: Promise<unknown>;
  /** So far. */
  hits(): Promise<number>;
  /** Called once. Never rejects. */
  lift(): Promise<Effect>;
}

const effect = (note: string | null): Effect => ({ hits: note === null ? 1 : 0, note });

export async function arm(run: Run, stack: Stack, fault: Fault, index: number, durationMs: number): Promise<Armed> {
  if (fault.type === "command") return armCommand(run, fault);
  if ("service" in fault) return armProcess(run, stack.services.get(fault.service) as RunningService, fault);
  return armProxy(run, stack.proxies.get(fault.proxy) as FaultProxy, fault, index, durationMs);
}

async function armProxy(
  run: Run,
  proxy: FaultProxy,
  fault: ProxyFault,
  index: number,
  durationMs: number,
): Promise<Armed> {
  const options = {
    seed: run.context.seed,
    stream: `trial-${run.place.trial}/fault-${index}`,
    deadlineMs: durationMs + lingerMs(run.spec) + landingMs(run.spec) + DEADLINE_SLACK_MS,
  };
  const remote = run.spec.proxies.find(({ name }) => name === fault.proxy)?.remote;
  // A fault in this process ends with it. One elsewhere could outlast the run, and so is accounted for.
  const entry = remote
    ? run.context.ledger.record(`${describeFault(fault)} at ${remote}`, { type: "engine", data: "lease" })
    : null;
  const armed = await proxy.arm(run.values.within(fault), options);
  return {
    hits: () => armed.hits(),
    async lift() {
      const lifting = armed.lift();
      await entry?.play(async () => void (await lifting));
      return lifting.then(
        ({ hits, ended }) => ({ hits, note: ended === "lifted" ? null : "its proxy dropped it early" }),
        () => ({ hits: null, note: "the remote proxy could not be reached to count its hits" }),
      );
    },
  };
}

function armCommand(run: Run, fault: CommandFault): Armed {
  const label = describeFault(fault);
  const undo = run.values.command(fault.undo, fault.env);
  const entry = run.context.ledger.record(label, {
    type: "command",
    command: undo.run,
    env: undo.env,
    timeoutMs: fault.timeout,
  });
  const child = run.context.spawn({
    name: `fault: ${label}`,
    timeoutMs: fault.timeout,
    ...run.values.command(fault.run, fault.env),
  });
  return {
    settled: child.exited,
    hits: async () => Number(child.process.exitCode === 0),
    async lift() {
      // Stopped first, or it could do its harm after the undo.
      if (child.running()) await child.stop("SIGTERM", 1000);
      const exit = await child.exited;
      await entry.play();
      await child.stop("SIGTERM", 1000);
      if (exit.timedOut) return effect("its command timed out (end a lasting one with &, or raise its timeout)");
      return effect(exit.code === 0 ? null : `its command ${howItEnded(exit)}${lastLine(child.tail())}`);
    },
  };
}

async function frozen(child: Child): Promise<boolean> {
  for (let attempt = 0; attempt < 50; attempt++) {
    // A sandbox's own processes are never signalled.
    const live = child.members().filter(({ name, state }) => name !== "bwrap" && state !== "Z");
    if (live.length > 0 && live.every(({ state }) => /^t/i.test(state))) return true;
    // One of its processes may have forked as the signal came.
    child.kill("SIGSTOP");
    await sleep(10);
  }
  return false;
}

function armProcess(run: Run, service: RunningService, { type, service: name }: ProcessFault): Armed {
  const child = service.process;
  if (!child) return { hits: async () => 0, lift: async () => effect(`${name} was not running`) };
  const revive = () => run.context.signal.aborted || service.revive();
  const ended = async (signal: NodeJS.Signals) => {
    await service.stop(signal);
    if (type === "restart") revive();
    return !child.running();
  };
  if (type === "pause") child.kill("SIGSTOP");
  const changed = type === "pause" ? frozen(child) : ended(type === "kill" ? "SIGKILL" : "SIGTERM");
  return {
    settled: changed,
    hits: async () => Number(await changed),
    async lift() {
      const seen = await changed;
      if (type === "pause") child.kill("SIGCONT");
      if (type === "kill") revive();
      return effect(seen ? null : `${name} was not seen to ${type === "pause" ? "freeze" : "end"}`);
    },
  };
}
