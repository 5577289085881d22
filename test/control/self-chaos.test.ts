import { expect, test } from "vitest";
import { selfChaos } from "./self-chaos.ts";

test("under dropped, delayed and repeated requests and kill -9, the runner's promise holds", async () => {
  const { broken, kills, repeats, hits, events } = await selfChaos({ seed: 1, runs: 16, killEveryMs: 1000 });
  expect(broken).toEqual([]);
  for (const count of [kills, repeats, hits, events]) expect(count).toBeGreaterThan(0);
}, 240_000);
