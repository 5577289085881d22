import { setTimeout as sleep } from "node:timers/promises";
import type { Service } from "../../../app/core/kinds/service/spec.ts";
import { formatDuration } from "../../../app/core/units.ts";
import type { Child, Exit } from "../../process/child.ts";
import { relayed } from "../../process/spawn.ts";
import { readinessProbe } from "./readiness.ts";
import { reroutedEnv } from "./reroute.ts";
import { cannotStart, howItEnded, lastOutput, type Run } from "./run.ts";
import type { Address } from "./values.ts";

/** One of the study's services, through all the processes that it is in a repetition. */
export class RunningService {
  private child: Child | null = null;
  /** Aborts when the present process is meant to end. */
  private life = new AbortController();
  private readonly run: Run;
  private readonly service: Service;
  private readonly place: Address;

  constructor(run: Run, service: Service, place: Address) {
    this.run = run;
    this.service = service;
    this.place = place;
  }

  /** The process of the moment, or null if it is down. */
  get process(): Child | null {
    return this.child?.running() ? this.child : null;
  }

  async start(): Promise<void> {
    const trouble = await this.run.during(this.launch());
    if (trouble) throw cannotStart("service-not-ready", `The service ${this.service.name} ${trouble}`);
  }

  /** Starts it again after a fault, without waiting: its start-up is part of the recovery. */
  revive(): void {
    const report = (trouble: string | null) => trouble && this.down(`did not come back: it ${trouble}`);
    this.launch().then(report, (error) => report(`could not be started: ${error}`));
  }

  async stop(signal: NodeJS.Signals = relayed(this.run.context.signal.reason)): Promise<Exit | undefined> {
    this.life.abort();
    return this.child?.stop(signal);
  }

  private down(message: string): void {
    if (!this.run.context.signal.aborted) this.run.record("service.down", { service: this.service.name, message });
  }

  /** Resolves to why it never got ready, or to null. */
  private async launch(): Promise<string | null> {
    const { run, service, place } = this;
    const { name, ready_timeout } = service;
    const routes = Object.entries(service.reroute).map(([key, proxy]) => {
      // A proxy speaks TLS to an https upstream itself, and plain HTTP to the service.
      const { upstream = "", protocol } = run.spec.proxies.find((each) => each.name === proxy) ?? {};
      const scheme = protocol === "http" && /^https:/i.test(run.values.text(upstream)) ? "http://" : "";
      return [key, scheme + run.values.proxies.get(proxy)?.address];
    });
    const command = run.values.command(service.command, service.env);
    const given = { PORT: String(place.port), ...command.env };
    const rerouted = reroutedEnv({ files: service.env_file, reroute: Object.fromEntries(routes), given }, run.context);
    const env = { ...rerouted, ...given };
    const child = run.context.spawn({ name, run: command.run, env, role: "service" });
    this.child = child;
    this.life = new AbortController();
    const { signal } = this.life;
    const probe = readinessProbe(run, service, place, child, env);

    const began = run.now();
    for (let missing = await probe(signal); missing !== null; missing = await probe(signal)) {
      const waited = run.now() - began;
      await sleep(Math.min(250, 10 + waited / 20));
      if (signal.aborted) return null;
      if (!child.running()) return `${exitedEarly(await child.exited)}${lastOutput(child.tail())}`;
      if (waited > ready_timeout)
        return `was not ready after ${formatDuration(ready_timeout)}: ${missing}.${lastOutput(child.tail())}`;
    }
    if (signal.aborted) return null;
    run.record("service.ready", { service: name, address: place.address, duration_ms: run.now() - began });
    child.exited.then((exit) => signal.aborted || this.down(`${howItEnded(exit)}${lastOutput(child.tail())}`));
    return null;
  }
}

function exitedEarly(exit: Exit): string {
  const advice = {
    0: " Its command must stay in the foreground.",
    127: " Its program was not found: install it, or mend the command.",
  };
  return `${howItEnded(exit)} before it was ready.${advice[exit.code as 0 | 127] ?? ""}`;
}
