// `fault_control`, on our own proxy. Each fault's hits are emitted, so the routing check needs no step of its own.
import { appendFileSync, createWriteStream, writeFileSync } from "node:fs";
import { suggest } from "../../../../app/core/conform.ts";
import { misfit } from "../../../../app/core/faults/index.ts";
import { timestamp } from "../../../../app/core/kinds/experiment/events.ts";
import { FaultArguments } from "../../../../app/core/kinds/experiment/native.ts";
import type { ChainedFault } from "../../../../app/core/kinds/experiment/network.ts";
import type { Values } from "../../../../app/core/kinds/experiment/values.ts";
import { type ArmedFault, type FaultProxy, startProxy, type TrafficRecord } from "../../../proxy/index.ts";
import { readArguments } from "../providers/native.ts";
import { emit } from "../run.ts";
import { ActivityFailed } from "../scope.ts";
import { statusOf, toProxyFault } from "./fault-mapping.ts";
import { argumentsOf } from "./hooks.ts";
import type { Starter } from "./lifecycle.ts";
import { runDir } from "./run-dir.ts";

export interface Network {
  set(faults: Record<string, ChainedFault[]>): Promise<Values>;
  clear(proxies?: string[]): Promise<Values>;
  status(): Promise<Values>;
  ensureImpacted(minimum: number): Promise<Values>;
}

type Placed = { id: number; proxy: string; type: string; armed: ArmedFault; lifted: boolean };

/** Past this much unwritten text, records are dropped so that traffic is not slowed. */
const RECORD_BACKLOG = 2 ** 22;

export const start: Starter = async (run, control, onClose, seed) => {
  if (run.spec.dry === "activities") return;
  if (run.network) throw new Error("An experiment has one fault_control. List all the proxies in it.");
  const { proxies: declared, run_dir } = readArguments(FaultArguments, argumentsOf(run, control));
  const file = runDir(run, run_dir);
  const [changes_path, records_path] = [file("fault-changes.ndjson"), file("fault-records.ndjson")];
  if (changes_path) writeFileSync(changes_path, "");
  const records = records_path ? createWriteStream(records_path).on("error", () => {}) : null;
  const proxies = new Map<string, FaultProxy>();
  const records_by_proxy = Object.fromEntries(declared.map(({ name }) => [name, 0]));
  const placed: Placed[] = [];
  const changes: Values[] = [];
  /** Each proxy's latest chain that was not empty. */
  const latest = new Map<string, Placed[]>();
  let dropped_records = 0;

  async function lift(faults: Placed[]): Promise<void> {
    for (const fault of faults) {
      if (fault.lifted) continue;
      fault.lifted = true;
      emit(run, "fault.lifted", { id: fault.id, hits: (await fault.armed.lift()).hits });
    }
  }

  async function set(faults: Record<string, ChainedFault[]>) {
    const chains = Object.entries(faults).map(([name, chain]) => {
      const proxy = proxies.get(name);
      if (!proxy) throw new ActivityFailed(`there is no proxy "${name}".${suggest(name, [...proxies.keys()])}`);
      const ours = chain.map((fault) => ({
        type: fault.type,
        fault: toProxyFault(fault, proxy.protocol as "tcp" | "udp"),
      }));
      const unfit = ours.find(({ fault }) => misfit(fault, proxy.protocol));
      if (unfit)
        throw new ActivityFailed(`${unfit.type} cannot be set on "${name}", which is a ${proxy.protocol} proxy`);
      return { name, proxy, ours };
    });
    for (const { name, proxy, ours } of chains) {
      await lift(latest.get(name) ?? []);
      if (ours.length > 0) latest.set(name, []);
      for (const { type, fault } of ours) {
        const id = placed.length + 1;
        emit(run, "fault.armed", { id, proxy: name, type });
        const options = { seed, stream: `fault-${id}`, deadlineMs: Number.POSITIVE_INFINITY, oneWay: true };
        const armed = await proxy.arm(fault, options);
        placed.push({ id, proxy: name, type, armed, lifted: false });
        latest.get(name)?.push(...placed.slice(-1));
      }
    }
    const change = { applied_at: timestamp(Date.now()), faults };
    changes.push(change);
    if (changes_path) appendFileSync(changes_path, `${run.host.redact(JSON.stringify(change))}\n`);
    return change;
  }

  async function status() {
    const counters = [...proxies.values()].map(async (proxy) => ({
      ...(await proxy.counters()),
      protocol: proxy.protocol,
    }));
    const tallies = placed.map(async ({ armed, type }) => ({ ...(await armed.tally()), type }));
    return { ...statusOf(await Promise.all(counters), await Promise.all(tallies)), dropped_records, records_by_proxy };
  }

  async function ensureImpacted(minimum: number) {
    const now = await status();
    if (run.spec.dry === "actions" || minimum === 0) return now;
    const advice = "Check that the application is routed through the proxy";
    for (const { proxy, type, armed } of [...latest.values()].flat()) {
      if ((await armed.hits()) === 0) throw new ActivityFailed(`no traffic met ${type} on "${proxy}". ${advice}`);
    }
    const impacted = now.tcp.impacted + now.udp.impacted;
    if (impacted < minimum)
      throw new ActivityFailed(`faults met ${impacted} connections, of the ${minimum} required. ${advice}`);
    return now;
  }

  const clear = (names = [...proxies.keys()]) => set(Object.fromEntries(names.map((name) => [name, []])));
  run.network = { set, clear, status, ensureImpacted };
  run.signal.addEventListener("abort", () => void lift(placed));
  onClose(async () => {
    await lift(placed);
    await Promise.all([...proxies.values()].map((proxy) => proxy.close()));
    if (records) await new Promise((done) => records.end(done));
    const on = (protocol: string) =>
      [...proxies.values()].flatMap((proxy) => (proxy.protocol === protocol ? proxy.address : []));
    const endpoints = { tcp: on("tcp"), udp: on("udp") };
    emit(run, "journal.extended", {
      fault: { endpoints, changes, status: await status(), records_by_proxy, records_path, changes_path },
    });
  });

  for (const { name, protocol, listen, upstream } of declared) {
    for (const [, host = "", port] of [listen, upstream].map((address) => /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? [])) {
      run.host.allowTarget(host, Number(port));
    }
    const onRecord = (record: TrafficRecord) => {
      records_by_proxy[name] = (records_by_proxy[name] ?? 0) + 1;
      if (records && records.writableLength > RECORD_BACKLOG) dropped_records++;
      else records?.write(`${JSON.stringify({ proxy: name, protocol, ...record })}\n`);
    };
    proxies.set(name, await startProxy({ name, protocol, listen, upstream, onRecord }));
  }
};
