// The runner's promise under chaos. `SEED` picks another sequence of faults and kills.
import { DEAD_MAN_MS } from "../app/core/protocol.ts";
import { selfChaos } from "../test/control/self-chaos.ts";
import { row, SMOKE } from "./harness.ts";

const runs = SMOKE ? 6 : 200;
const seed = Number(process.env.SEED ?? 1);
const { broken, outcomes, kills, hits, repeats, events, longestFaultMs } = await selfChaos({
  seed,
  runs,
  killEveryMs: 3000,
});

row({ name: "Broken promises", unit: "", ours: broken.length, baseline: runs, against: "runs", atMost: 0 });
row({
  name: "Longest fault",
  unit: "ms",
  ours: longestFaultMs,
  baseline: DEAD_MAN_MS,
  against: "the dead-man limit",
  atMost: 1,
});
const endings = Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`);
console.log(
  `\nSeed ${seed}: ${kills} kills, ${hits} requests delayed or dropped, ${repeats} repeated, ${events} events acknowledged.`,
);
console.log([`Outcomes: ${endings.join(", ")}.`, ...broken].join("\n"));
if (broken.length > 0) process.exitCode = 1;
