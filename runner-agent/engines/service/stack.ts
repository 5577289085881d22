import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { ProxySpec } from "../../../app/core/kinds/service/spec.ts";
import { parseListen, parseUpstream } from "../../proxy/address.ts";
import { connectProxy, type FaultProxy, startProxy } from "../../proxy/index.ts";
import { freePort, isFree, LOOPBACK } from "./ports.ts";
import { cannotStart, type Run } from "./run.ts";
import { RunningService } from "./service.ts";

/** How long a fault on a remote proxy outlives the runner that stops renewing it. */
export const LEASE_MS = 5000;

/** The proxies and services of one repetition. */
export class Stack {
  readonly proxies = new Map<string, FaultProxy>();
  readonly services = new Map<string, RunningService>();
  private readonly run: Run;

  constructor(run: Run) {
    this.run = run;
  }

  async start(): Promise<void> {
    const { run } = this;
    const { spec, values } = run;
    for (const proxy of spec.proxies) {
      const opened = await this.open(proxy);
      this.proxies.set(proxy.name, opened);
      values.proxies.set(proxy.name, opened);
    }
    const taken = spec.services.flatMap(({ port }) => port ?? []);
    for (const service of spec.services) {
      const { name, port = await freePort(taken) } = service;
      // Whatever holds the port would answer the readiness probe and the load in the service's place.
      if (service.port && !(await isFree(port))) {
        throw cannotStart(
          "port-in-use",
          `The service ${name} needs port ${port}, which is in use. Stop what holds it, or change port.`,
        );
      }
      taken.push(port);
      const folder = mkdtempSync(join(run.context.scratch, "service-"));
      const place = { host: LOOPBACK, port, address: `${LOOPBACK}:${port}`, folder };
      values.services.set(name, place);
      this.services.set(name, new RunningService(run, service, place));
    }
    for (const { name, upstream, protocol } of spec.proxies) {
      if (upstream === undefined) continue;
      const address = values.text(upstream);
      const { host, port } = parseUpstream(name, address, protocol);
      run.context.allowTarget(host, port);
      await this.proxies.get(name)?.setUpstream(address);
    }
    for (const service of this.services.values()) {
      run.context.signal.throwIfAborted();
      await service.start();
    }
  }

  /** In the order of the plan's proxies. */
  exchanges(): Promise<number[]> {
    return Promise.all([...this.proxies.values()].map(async (proxy) => (await proxy.counters()).exchanges));
  }

  /** Last first, so that each service can still reach what it depends on while it shuts down. */
  async stop(): Promise<void> {
    const services = [...this.services.values()].reverse();
    // When the run was told to stop, the graces must not add up.
    if (this.run.context.signal.aborted) await Promise.all(services.map((service) => service.stop()));
    for (const service of services) await service.stop();
    await Promise.allSettled([...this.proxies.values()].map((proxy) => proxy.close()));
  }

  private open(proxy: ProxySpec): Promise<FaultProxy> {
    const { name, protocol, remote, upstream } = proxy;
    const { listen, token } = this.run.values.within({ listen: proxy.listen, token: proxy.token });
    if (remote) {
      return connectProxy({
        url: this.run.target(remote),
        name,
        token,
        protocol,
        create: upstream ? { listen } : undefined,
        leaseMs: LEASE_MS,
      });
    }
    // An address off loopback opens the upstream to the network, which a runner's policy must allow.
    const { host, port } = parseListen(listen);
    if (host !== LOOPBACK) this.run.context.allowTarget(host, port);
    return startProxy({ name, protocol, listen });
  }
}
