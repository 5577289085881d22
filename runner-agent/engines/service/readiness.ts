import { messageOf } from "../../../app/core/errors.ts";
import type { Service } from "../../../app/core/kinds/service/spec.ts";
import type { Child } from "../../process/child.ts";
import { get } from "./get.ts";
import { accepts, isBoundToUdp } from "./ports.ts";
import { howItEnded, type Run } from "./run.ts";
import type { Address } from "./values.ts";

const PROBE_MS = 5000;

/** Resolves to null when the service is ready, and otherwise to what is still missing. */
export type Probe = (signal: AbortSignal) => Promise<string | null>;

export function readinessProbe(
  run: Run,
  { name, ready }: Service,
  { address, port }: Address,
  child: Child,
  env: Record<string, string>,
): Probe {
  if (ready === false) return async () => null;
  if (ready === "port") {
    const udp = run.spec.proxies.some(
      ({ protocol, upstream = "" }) => protocol === "udp" && run.values.text(upstream).endsWith(`:${port}`),
    );
    return async () =>
      (await accepts(port)) || (udp && (await isBoundToUdp(port)))
        ? null
        : `nothing listens on ${address}. Make it listen on $PORT, or set port or ready`;
  }
  if (typeof ready === "string") {
    const url = run.target(ready.startsWith("/") ? `http://${address}${ready}` : ready);
    return (signal) =>
      get(url, {}, PROBE_MS, signal).then(
        ({ status }) => (status < 400 ? null : `GET ${url} answers ${status}`),
        (error) => `GET ${url} fails (${messageOf(error)}). Make it listen on $PORT, or set port`,
      );
  }
  if ("command" in ready) {
    const command = run.values.command(ready.command);
    return async (signal) => {
      const probe = {
        ...command,
        env: { ...env, ...command.env },
        name: `${name} ready`,
        signal,
        timeoutMs: PROBE_MS,
        record: false,
      };
      const exit = await run.context.spawn(probe).exited;
      return exit.code === 0 ? null : `its ready command ${howItEnded(exit)}`;
    };
  }
  const wanted = Buffer.from(run.values.text(ready.log));
  let seen = false;
  for (const stream of [child.process.stdout, child.process.stderr]) {
    let carried = Buffer.alloc(0);
    stream?.on("data", (chunk: Buffer | string) => {
      if (seen) return;
      const text = Buffer.concat([carried, Buffer.from(chunk)]);
      seen = text.includes(wanted);
      carried = text.subarray(-wanted.length);
    });
  }
  return async () => (seen ? null : `it has not printed "${ready.log}"`);
}
