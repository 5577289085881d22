import { describe, expect, it } from "vitest";
import { planeOn } from "../control/runtimes.ts";
import { chain, PASSING, steps } from "../control/wire.ts";
import { visitor } from "./visitor.ts";

describe.each(["deno", "workerd"])("the console on %s", (runtime) => {
  const plane = planeOn(runtime);

  it("serves every page, each within a Worker's 50 subrequests, and halts", async () => {
    const step = steps(plane);
    const [ended, going] = [await step.running(), await step.running()];
    await step.send(ended, chain(ended, PASSING));
    const viewer = await visitor(plane.url, plane.as.viewer.token);
    const pages = {
      "/": "In progress",
      "/runs": ended.run_id,
      [`/runs/${going.run_id}`]: "Live run",
      [`/runs/${ended.run_id}`]: ended.plan_hash,
      [`/runs/${ended.run_id}/report/junit`]: "<testsuites",
      [`/studies/${ended.study_id}`]: "What will run",
      [`/history?name=${encodeURIComponent(ended.plan.name)}`]: ended.run_id,
      [`/compare?a=${ended.run_id}&b=${ended.run_id}`]: "The two runs",
      "/runners": going.run_id,
      "/audit": "run.started",
      "/assets/console.css": ":root",
    };
    for (const [path, text] of Object.entries(pages)) {
      const before = plane.bridge?.calls ?? 0;
      expect(await viewer.page(path), path).toContain(text);
      expect((plane.bridge?.calls ?? 0) - before, path).toBeLessThanOrEqual(50);
    }
    await viewer.post("/halt", { reason: "a drill" });
    expect(await viewer.page("/")).toMatch(/All runs are halted.*a drill.*Not yet confirmed stopped/s);
  });
});
