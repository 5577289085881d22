// Does a report stay small and quick as its run grows? A short real run is stretched to six minutes and to an hour.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadKind } from "../app/core/kinds/index.ts";
import { buildReport } from "../app/core/report.ts";
import { FORMATS, render } from "../app/report/render.ts";
import { CLI, race, row, SMOKE } from "./harness.ts";

const RENDERS = SMOKE ? 1 : 50;

function record() {
  const env = { PATH: process.env.PATH, SHAKEDOWN_HOME: mkdtempSync(join(tmpdir(), "shakedown-bench-")) };
  const cli = (...args) => JSON.parse(execFileSync(process.execPath, [CLI, ...args], { env, stdio: "pipe" }));
  try {
    const study = fileURLToPath(new URL("../examples/demo/mended.yaml", import.meta.url));
    return cli("export", cli("run", study, "--output", "agent").run_id);
  } finally {
    rmSync(env.SHAKEDOWN_HOME, { recursive: true });
  }
}

/** The report of the same run, had its inject window gone on, with the same samples over again. */
async function stretched({ plan, events, report }, seconds) {
  const samples = events.filter(({ type, data }) => type === "load.sampled" && data.window === "inject");
  const [first, last] = [samples[0].data, samples.at(-1).data];
  const span = last.offset_ms + last.duration_ms - first.offset_ms;
  const laps = Math.round((seconds * 1000 - report.duration_ms) / span);
  const later = (event, ms) => ({
    ...event,
    at: event.at + ms,
    data: "offset_ms" in event.data ? { ...event.data, offset_ms: event.data.offset_ms + ms } : event.data,
  });
  const facts = events.flatMap((event) => {
    if (event === samples.at(-1)) {
      const more = Array.from({ length: laps }, (_, lap) => samples.map((sample) => later(sample, (lap + 1) * span)));
      return [event, ...more.flat()];
    }
    const after = event.seq > samples.at(-1).seq || event.data.offset_ms > last.offset_ms;
    return after ? later(event, laps * span) : event;
  });
  const windows = { ...plan.spec.windows, inject: plan.spec.windows.inject + laps * span };
  const { study_id, run_id, plan_hash } = report;
  const longer = { ...plan, spec: { ...plan.spec, windows } };
  const result = buildReport(await loadKind("service"), longer, { study_id, run_id, plan_hash }, facts);
  if (!result.conclusive) throw new Error(`The stretched run is not conclusive: ${result.verdict}`);
  return result;
}

const bundle = record();
const [short, hour] = [await stretched(bundle, 360), await stretched(bundle, 3600)];
const against = "a six-minute run";

for (const format of FORMATS) {
  const size = async (report) => Buffer.byteLength(await render(report, format)) / 1000;
  const [ours, baseline] = [await size(hour), await size(short)];
  row({ name: `Size of a one-hour report, ${format}`, unit: "KB", ours, baseline, against, atMost: 3 });

  const often = (report) => async () => {
    for (let count = 0; count < RENDERS; count++) await render(report, format);
  };
  const ms = await race({ hour: often(hour), short: often(short) });
  const times = { ours: ms.hour / RENDERS, baseline: ms.short / RENDERS };
  row({ name: `Time to render a one-hour report, ${format}`, unit: "ms", ...times, against, atMost: 3 });
}
