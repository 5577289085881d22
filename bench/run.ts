// Runs each `*.bench.ts`, or those named, one at a time and in a process of its own.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL(".", import.meta.url));
const all = readdirSync(folder).flatMap((file) => file.match(/^(.+)\.bench\.ts$/)?.[1] ?? []);

for (const name of process.argv.length > 2 ? process.argv.slice(2) : all) {
  console.log(`\n### ${name}\n\n| Measure | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|`);
  const { status } = spawnSync(process.execPath, ["--import", "tsx", `${folder}${name}.bench.ts`], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
