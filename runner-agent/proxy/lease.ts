import { randomUUID } from "node:crypto";
import { type NetworkFault, writeFault } from "../../app/core/faults/index.ts";
import { proxyRefusal } from "./address.ts";
import type { Ask } from "./remote-api.ts";
import type { ArmedFault, ArmOptions, Tally } from "./types.ts";

/** Several renewals in a row may be lost before the lease runs out. */
const RENEWALS_A_LEASE = 5;

/** Arms a fault on a remote proxy for one short lease at a time. If this process dies, the fault ends by itself. */
export async function leaseFault(
  ask: Ask,
  proxyPath: string,
  fault: NetworkFault,
  { seed, stream, deadlineMs }: ArmOptions,
  leaseMs: number,
): Promise<ArmedFault> {
  const path = `${proxyPath}/faults/${randomUUID()}`;
  const endsAt = performance.now() + deadlineMs;
  const nextLease = () => Math.max(1, Math.min(leaseMs, endsAt - performance.now()));
  let tally: Tally = { hits: 0, delays: 0, delay_ms: 0, bytes: 0, ended: null };
  /** The proxy has been granted all the time that is left, so a deadline there is the caller's own. */
  let grantedInFull = false;
  let lifting = false;

  const exchange = async (method: string, body?: { deadline_ms: number } & Record<string, unknown>) => {
    if (tally.ended) return tally;
    const reply = await ask<Tally>(method, path, body);
    if (body && reply && !reply.ended) grantedInFull ||= body.deadline_ms < leaseMs;
    // Replies may cross, and an older one must not undo a newer.
    if (tally.ended || (reply && reply.hits < tally.hits)) return tally;
    const { hits, delays, delay_ms, bytes, ended } = reply ?? { ...tally, ended: "lost" as const };
    const unasked = (ended === "deadline" && !grantedInFull) || (ended === "lifted" && !lifting);
    tally = { hits, delays, delay_ms, bytes, ended: unasked ? "lost" : ended };
    return tally;
  };

  const armed = await exchange("PUT", { fault: writeFault(fault), seed, stream, deadline_ms: nextLease() });
  if (armed.ended === "lost")
    throw proxyRefusal("remote-missing", "The remote proxy has been deleted. Create it again.");
  const renewing = setInterval(() => {
    if (tally.ended || grantedInFull) clearInterval(renewing);
    // A renewal that fails is made good by the next, or shows as `lost`.
    else exchange("PATCH", { deadline_ms: nextLease() }).catch(() => {});
  }, leaseMs / RENEWALS_A_LEASE).unref();

  return {
    hits: async () => (await exchange("GET")).hits,
    tally: () => exchange("GET"),
    lift() {
      lifting = true;
      clearInterval(renewing);
      return exchange("DELETE");
    },
  };
}
