import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { verifyBundle } from "../../app/core/bundle.ts";
import { caller } from "../support/team.ts";
import { planeOn } from "./runtimes.ts";
import { apiSuite } from "./suite/index.ts";
import { chain, PASSING, STARTED, steps } from "./wire.ts";

const plane = planeOn("workerd");
apiSuite(plane);

describe("the limits of the free plan", () => {
  const SUBREQUESTS = 50;
  const step = steps(plane);

  async function counted(work) {
    const before = plane.bridge.calls;
    const result = await work();
    return { result, calls: plane.bridge.calls - before };
  }

  async function within(limit, work) {
    const { result, calls } = await counted(work);
    expect(calls, String(work)).toBeLessThanOrEqual(limit);
    return result;
  }

  test("the bundle fits, and says so until its database is migrated", () => {
    expect(gzipSync(plane.script).length).toBeLessThan(3 * 2 ** 20);
    expect(plane.unmigrated.detail).toContain("shakedown migrate");
  });

  test("every route takes a few subrequests", async () => {
    const { paths } = (await caller(plane.url).get("/openapi.json")).json;
    const { admin } = plane.as;
    await step.get("/locks");
    const study = await within(8, () => step.scope());
    const { consent_id } = await within(8, () => step.approve(study, { branch: "main" }));
    await within(8, () => step.queue(study));
    const job = await within(8, () => step.claim(study));
    await within(8, () => step.start(job));
    await within(8, () => step.beat(job));
    await within(8, () => step.send(job, chain(job, PASSING)));
    const make = async (path, body) => (await within(8, () => admin.post(`/v1/${path}`, body))).json;
    const ids = {
      studies: study.study_id,
      runs: job.run_id,
      tokens: (await make("tokens", { name: "counted", role: "viewer" })).token_id,
      schedules: (await make("schedules", { study_id: study.study_id, cron: "0 9 1 1 *" })).schedule_id,
      webhooks: (await make("webhooks", { url: plane.url, topics: ["halt"] })).webhook_id,
    };
    await make("prune", { older_than_ms: 1e9 });
    for (const method of ["get", "delete"]) {
      for (const path of Object.keys(paths).filter((each) => paths[each][method])) {
        const filled = path.replace("{id}", ids[path.split("/")[2]]).replace("{consent}", consent_id);
        const query = `?a=${job.run_id}&b=${job.run_id}&name=${study.name}`;
        const { result, calls } = await counted(() => admin[method](filled + query));
        expect([path, result.status, calls <= 10]).toEqual([path, 200, true]);
      }
    }
  });

  test("long polls and streams end early", async () => {
    const job = await step.running();
    const path = `/v1/runs/${job.run_id}/events`;
    const waits = await counted(() =>
      Promise.all([
        step.claim(job, { wait_ms: 30_000 }),
        step.beat(job, 30_000),
        plane.as.viewer.get(`${path}?wait_ms=30000`),
        plane.as.viewer.get(path, undefined, { accept: "text/event-stream" }),
      ]),
    );
    expect(waits.calls).toBeLessThanOrEqual(SUBREQUESTS);
  });

  test("a halt of a long queue, and the cron after it, do a share at a time", async () => {
    const run = await step.queued();
    for (let count = 0; count < 30; count++) await step.queue(run);
    await within(SUBREQUESTS, () => plane.as.viewer.put("/v1/halt"));
    await plane.as.admin.delete("/v1/halt");
    await within(SUBREQUESTS, plane.tick);
    expect(await within(SUBREQUESTS, () => step.claim(run))).toBeNull();
  });

  test("a run with 20 MB of events is judged and exported", async () => {
    const job = await step.running();
    const output = Array(10_000).fill(["output", { source: "service", text: "x".repeat(2000) }]);
    const events = chain(job, [STARTED, ...output, ...PASSING.slice(1)]);
    for (let at = 0; at < events.length; at += 1000)
      await within(SUBREQUESTS, () => step.send(job, events.slice(at, at + 1000)));
    const bundle = await within(SUBREQUESTS, () => step.get(`/runs/${job.run_id}/bundle`));
    expect([bundle.report.outcome, bundle.events.length]).toEqual(["passed", events.length]);
    await verifyBundle(bundle);
  });
});
