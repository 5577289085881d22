import { describe, expect, test } from "vitest";
import { verifyBundle } from "../../../app/core/bundle.ts";
import { chain, claimRequest, FINISHED, PASSING, STARTED, steps, studyFile } from "../wire.ts";

export function jobs(plane) {
  const { scope, approve, queue, queued, claim, start, beat, send, cancel, expire, running, get } = steps(plane);

  describe("claims", () => {
    test("a retry after a lost reply gets the same job, and a spent claim gets no other", async () => {
      const run = await queued();
      const same = { claim_id: run.run_id };
      const job = await claim(run, same);
      expect(job).toMatchObject({ run_id: run.run_id, attempt: 1, plan: run.plan, phrases: [], path: null });
      expect(await claim(run, same)).toEqual(job);
      await start(job);
      await send(job, chain(job, PASSING));
      await queue(run);
      expect(await claim(run, same)).toBeNull();
    });

    test("a waiting claim takes a run that is queued later", async () => {
      const study = await scope();
      await approve(study);
      const waiting = claim(study, { wait_ms: 30_000 });
      const { json } = await queue(study);
      expect((await waiting).run_id).toBe(json.run_id);
    });

    test("labels and kinds pick the runner", async () => {
      const run = await queued(studyFile(undefined, { runs_on: ["gpu", "west"] }));
      const take = async (request) => (await plane.as.runner.post("/v1/jobs/claim", request)).json.job;
      const able = claimRequest(["west", "gpu", "spare"]);
      expect(await take(claimRequest(["gpu"]))).toBeNull();
      expect(await take({ ...able, runner: { ...able.runner, kinds: ["service"] } })).toBeNull();
      expect((await take(able)).run_id).toBe(run.run_id);
    });

    test("runs that share a lock never overlap", async () => {
      const first = await running(studyFile(undefined, { lock: "shared" }));
      const second = await queued(studyFile(undefined, { lock: "shared" }));
      const { json } = await plane.as.runner.post(
        "/v1/jobs/claim",
        claimRequest(second.runs_on, { run_id: second.run_id }),
      );
      expect(json).toEqual({ job: null, waiting: expect.stringContaining(first.run_id) });
      await send(first, chain(first, PASSING));
      expect((await claim(second)).run_id).toBe(second.run_id);
    });

    test("a claim that never starts is requeued, and its holder is fenced out", async () => {
      const run = await queued();
      const stale = await claim(run);
      await expire(run);
      const job = await claim(run);
      expect(job).toMatchObject({ run_id: run.run_id, attempt: 2 });
      expect([(await start(stale)).status, (await beat(stale)).status]).toEqual([409, 409]);
      expect((await send(stale, chain(stale, PASSING))).status).toBe(200);
      expect(await get(`/runs/${run.run_id}`)).toMatchObject({ status: "queued", holds_lock: true });
      expect([(await start(job)).status, (await start(job)).status]).toEqual([200, 200]);
      expect((await get(`/audit?subject=${run.run_id}&action=run.started`)).items).toHaveLength(1);
    });

    test("another person's token cannot speak for a run", async () => {
      const job = await running();
      const body = { attempt: 1, events: chain(job, PASSING) };
      expect((await plane.as.admin.post(`/v1/runs/${job.run_id}/events`, body)).status).toBe(409);
      expect((await get(`/runs/${job.run_id}`)).status).toBe("running");
    });
  });

  describe("endings", () => {
    test("cancelled between claim and start: the refusal is final, and the next job runs", async () => {
      const run = await queued();
      const job = await claim(run);
      const { json: next } = await queue(run);
      expect((await cancel(run, "wrong day")).json.status).toBe("finished");
      expect([(await start(job)).status, (await start(job)).status]).toEqual([409, 409]);
      expect(await get(`/runs/${run.run_id}/report`)).toMatchObject({
        outcome: "interrupted",
        interrupted_by: { kind: "cancel", name: "author", reason: "wrong day" },
        cleanup: { status: "clean" },
      });
      expect((await claim(run)).run_id).toBe(next.run_id);
    });

    test("a reason or a runner's name that ends in half an emoji still lets the run end", async () => {
      const run = await queued();
      expect((await cancel(run, "cut \ud83d")).json).toMatchObject({
        status: "finished",
        stop: { reason: "cut \ufffd" },
      });
      await queue(run);
      const job = await claim(run, { runner: { ...claimRequest(run.runs_on).runner, name: "cut \ud83d" } });
      await start(job);
      await expire(job);
      expect((await get(`/runs/${job.run_id}`)).status).toBe("lost");
    });

    test("a cancel answers the open heartbeat, and the run is stopping until the runner confirms", async () => {
      const job = await running();
      const held = beat(job, 4000);
      expect((await cancel(job)).json.status).toBe("stopping");
      const { stop } = (await held).json;
      expect(stop).toEqual({ kind: "cancel", name: "author", reason: null });
      await send(job, chain(job, [STARTED, ["run.interrupted", stop], FINISHED]));
      expect(await get(`/runs/${job.run_id}`)).toMatchObject({ status: "finished", outcome: "interrupted" });
    });

    test("a lost run is aborted, never rerun, and holds its lock until the undo is reported", async () => {
      const job = await running();
      const events = chain(job, PASSING);
      await send(job, events.slice(0, -1));
      await queue(job);
      await expire(job);
      expect((await beat(job)).status).toBe(409);
      const report = await get(`/runs/${job.run_id}/report`);
      expect(report).toMatchObject({ outcome: "aborted", conclusive: false, cleanup: { status: "unknown" } });
      expect(await get(`/runs/${job.run_id}`)).toMatchObject({ status: "lost", holds_lock: true });
      expect(await claim(job)).toBeNull();

      expect((await send(job, events)).json).toEqual({ acknowledged: events.length });
      expect(await get(`/runs/${job.run_id}/report`)).toEqual(report);
      expect((await get(`/runs/${job.run_id}/late-events`)).events).toEqual([{ attempt: 1, ...events.at(-1) }]);
      expect((await claim(job)).run_id).not.toBe(job.run_id);
      await verifyBundle(await get(`/runs/${job.run_id}/bundle`));
    });

    test("an admin frees the lock of a lost run, and not of a live one", async () => {
      const job = await running();
      const free = () => plane.as.admin.delete(`/v1/runs/${job.run_id}/lock`);
      const held = async () => (await get("/locks")).items.some((run) => run.run_id === job.run_id);
      expect((await free()).status).toBe(409);
      await expire(job);
      expect(await held()).toBe(true);
      expect((await free()).status).toBe(200);
      expect(await held()).toBe(false);
    });

    test("events that the judge cannot read abort the run, in a report that still verifies", async () => {
      const job = await running();
      await send(job, chain(job, [STARTED, ["hypothesis.completed", null], ["activity.completed", null], FINISHED]));
      const bundle = await get(`/runs/${job.run_id}/bundle`);
      expect(bundle.report).toMatchObject({ outcome: "aborted", exit_code: 1, error: { type: "judge-failed" } });
      await verifyBundle(bundle);
    });
  });
}
