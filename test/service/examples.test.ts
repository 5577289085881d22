import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, ROOT } from "../support/cli.ts";
import { has } from "../support/programs.ts";
import { starved } from "./study.ts";

async function example(file, ...args) {
  for (let attempt = 1; ; attempt++) {
    const { json } = await project().agent(["run", join(ROOT, "examples", file), ...args]);
    if (attempt === 3 || !starved(json)) return json;
  }
}

describe.runIf(has("redis-server"))("on Redis", () => {
  test("checkout passes when it gives up on the cache in time, and deviates when it waits", async () => {
    const [quick, patient] = await Promise.all([
      example("redis/slow-cache.yaml"),
      example("redis/slow-cache.yaml", "--var", "cache_timeout=900"),
    ]);
    expect(quick).toMatchObject({ outcome: "passed", conclusive: true });
    expect(patient.verdict).toMatch(/^Under 400 ms of cache delay, p95 <= 250ms broke/);
  });
});

describe.runIf(has("initdb"))("on PostgreSQL", () => {
  test("a naive retry doubles an order for every lost reply, and an idempotent one passes", async () => {
    const [naive, idempotent] = await Promise.all([
      example("postgres/naive-retry.yaml"),
      example("postgres/idempotent-retry.yaml"),
    ]);
    expect(naive).toMatchObject({ outcome: "deviated", windows: { inject: { status: "held" } } });
    expect(naive.verdict).toContain(`so ${naive.faults[0].hits} doubled`);
    expect(idempotent).toMatchObject({ outcome: "passed", checks: [{ passed: true }] });
  });
});
