import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gateRefusal } from "../../../app/core/errors.ts";
import { parseDuration } from "../../../app/core/units.ts";
import { Operation, operationsFolder, Unanswered, withdrawAll } from "./exchange.ts";
import type { Site } from "./site.ts";
import { type Transport, wait } from "./transport.ts";

export const newSession = (): string => randomBytes(6).toString("hex");

const markerOf = (key: string) => join(operationsFolder(), `${key}.session`);

/** Ends a session, so that no later scope meets its answers, and no host its last question. */
export function closeSession(key: string): void {
  if (!existsSync(markerOf(key))) return;
  withdrawAll(operationsFolder(), readFileSync(markerOf(key), "utf8"));
  rmSync(markerOf(key), { force: true });
}

/**
 * The external adapter while scoping. Each call that has no result yet pauses the command; repeated, it takes the
 * stored results in order and gets one call further. The session ends with `job`, unless that pauses.
 */
export async function withPausingHost<T>(key: string, job: (host: ReturnType<typeof pausingHost>) => Promise<T>) {
  let paused = false;
  try {
    return await job(pausingHost(key));
  } catch (error) {
    paused = error instanceof Unanswered;
    throw error;
  } finally {
    if (!paused) closeSession(key);
  }
}

function pausingHost(planHash: string): { transport: Transport; session: string } {
  const folder = operationsFolder();
  const marker = markerOf(planHash);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(marker)) writeFileSync(marker, newSession());
  const session = readFileSync(marker, "utf8");
  let sequence = 0;
  let delay = 0;
  const transport: Transport = {
    inTurn: true,
    async wait(ms) {
      delay = ms;
    },
    async send(request) {
      const operation = new Operation(folder, { session, sequence: ++sequence, planHash }, request);
      operation.post(delay);
      delay = 0;
      if (!operation.answered) throw operation.pause("Then repeat this command.");
      return operation.take();
    },
  };
  return { transport, session };
}

export function hostFor(planHash: string): NonNullable<Site["host"]> {
  const waitMs = parseDuration(process.env.SHAKEDOWN_AZURE_HOST_WAIT || "1m");
  if (!waitMs) throw gateRefusal("noAdapter", "SHAKEDOWN_AZURE_HOST_WAIT must be a duration, such as 30s.");
  return { folder: operationsFolder(), planHash, waitMs };
}

/**
 * The external adapter in a run. A paused process could neither watch the stop rule nor cancel, so this one stays and
 * waits for each result, and pauses only if the very first call shows that no host is there.
 */
export function attendingHost({ folder, planHash, waitMs }: NonNullable<Site["host"]>, mayPause: boolean): Transport {
  const session = newSession();
  let sequence = 0;
  return {
    wait,
    async send(request, signal) {
      const operation = new Operation(folder, { session, sequence: ++sequence, planHash }, request);
      const first = mayPause && sequence === 1;
      operation.post();
      try {
        for (const end = performance.now() + waitMs; !operation.answered; await wait(25, signal)) {
          if (performance.now() < end) continue;
          if (first)
            throw operation.pause(
              "A run needs a host that answers each request in that folder while the command goes on. Start one, and repeat this command.",
            );
          throw new Error("the host did not answer");
        }
      } catch (error) {
        // A late cancel or delete is still wanted.
        if (!first && request.kind !== "run.cancel" && request.method !== "DELETE") operation.withdraw();
        throw error;
      }
      try {
        return operation.take();
      } catch (error) {
        // Past the first call a bad result is a failed call, which stops the run safely, and not a refusal to start.
        throw first || !(error instanceof Error) ? error : new Error(error.message);
      }
    },
  };
}
