import { EventSourceParserStream } from "eventsource-parser/stream";
import { describe, expect, test } from "vitest";
import { verifyBundle } from "../../../app/core/bundle.ts";
import { chain, FINISHED, PASSING, STARTED, steps, studyFile } from "../wire.ts";

export function events(plane) {
  const step = steps(plane);
  const { queue, send, running, passed, get } = step;

  describe("events", () => {
    test("repeated, overlapping and early batches are stored once, in order, with one report", async () => {
      const job = await running();
      const all = chain(job, PASSING);
      const acknowledged = async (from, to) => (await send(job, all.slice(from, to))).json.acknowledged;
      expect(await acknowledged(3, 6)).toBe(0);
      expect(await Promise.all([acknowledged(0, 4), acknowledged(0, 4)])).toEqual([4, 4]);
      expect(await acknowledged(0, 2)).toBe(4);
      expect(await Promise.all([acknowledged(2), acknowledged(4), acknowledged(0)])).toEqual(Array(3).fill(all.length));
      expect(await get(`/runs/${job.run_id}/events`)).toEqual({ events: all, next: all.length, done: true });
      expect(await get(`/runs/${job.run_id}/events?after=1&limit=2`)).toEqual({
        events: all.slice(1, 3),
        next: 3,
        done: false,
      });
      expect((await get(`/audit?subject=${job.run_id}&action=run.finished`)).items).toHaveLength(1);
      expect((await get(`/runs/${job.run_id}/late-events`)).events).toEqual([]);
    });

    test.each([
      ["changed data", (job) => chain(job, PASSING).map((event) => (event.seq === 2 ? { ...event, data: 1 } : event))],
      ["another plan's chain", () => chain({ plan_hash: "0".repeat(64) }, PASSING)],
      ["an event after the end", (job) => chain(job, [FINISHED, STARTED])],
      ["an event that is the server's to write", (job) => chain(job, [["run.lost", { reason: "" }]])],
    ])("a batch with %s is refused whole", async (_, batch) => {
      const job = await running();
      expect((await send(job, batch(job))).json.error.type).toBe("broken-chain");
      expect(await get(`/runs/${job.run_id}/events`)).toEqual({ events: [], next: 0, done: false });
    });

    test("awkward data comes back exactly", async () => {
      const job = await running();
      const data = { text: "\0\u001b\"'\\ é 😀 \u2028", numbers: [1e21, 1e-7, 0.1 + 0.2, -5], "": { "a.b": null } };
      const all = chain(job, [["custom", data]]);
      await send(job, all);
      expect((await get(`/runs/${job.run_id}/events`)).events).toEqual(all);
    });

    test("a stream is live, resumes from its last id, and says when it is done", async () => {
      const job = await running();
      const all = chain(job, PASSING);
      await send(job, all.slice(0, 3));
      const authorization = `Bearer ${plane.as.viewer.token}`;
      const headers = { authorization, accept: "text/event-stream", "last-event-id": "2" };
      const { body } = await fetch(`${plane.url}/v1/runs/${job.run_id}/events?limit=5`, { headers });
      const seen = [];
      for await (const message of body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())) {
        seen.push(message.event ?? JSON.parse(message.data));
        if (message.id === "3") await send(job, all);
      }
      expect(seen).toEqual([...all.slice(2), "done"]);
    });
  });

  describe("reports", () => {
    test("one is served by run and by study, in every format, and its bundle verifies", async () => {
      const { run_id, study_id } = await passed();
      const report = await get(`/studies/${study_id}/report`);
      expect(report).toMatchObject({ run_id, outcome: "passed", conclusive: true, exit_code: 0 });
      const bundle = await get(`/runs/${run_id}/bundle`);
      expect(bundle).toMatchObject({ report, consents: [{ person: "approver" }] });
      await verifyBundle(bundle);
      for (const [format, type] of Object.entries({
        text: "plain",
        markdown: "markdown",
        junit: "xml",
        html: "html",
      })) {
        const { headers, text } = await plane.as.viewer.get(`/v1/runs/${run_id}/report?format=${format}`);
        expect(headers.get("content-type")).toContain(`/${type}`);
        expect(text).toContain("The steady state held");
      }
    });

    test("a study's report is its latest, and names a newer run that is still going", async () => {
      const job = await passed();
      const report = async () => {
        const { json, headers } = await plane.as.viewer.get(`/v1/studies/${job.study_id}/report`);
        return [json.run_id, json.outcome, headers.get("shakedown-newer-run")];
      };
      expect(await report()).toEqual([job.run_id, "passed", null]);
      await queue(job);
      const next = await step.claim(job);
      await step.start(next);
      expect(await report()).toEqual([job.run_id, "passed", next.run_id]);
      await step.expire(next);
      expect(await report()).toEqual([next.run_id, "aborted", null]);

      const { status, json } = await plane.as.viewer.get(`/v1/studies/${(await step.queued()).study_id}/report`);
      expect([status, json.error.type]).toEqual([409, "not-finished"]);
    });

    test("a study can be uploaded as a form, and its events read by `cursor`", async () => {
      const [body, file] = [new FormData(), studyFile()];
      body.set("file", new Blob([file]), "study.json");
      const headers = { authorization: `Bearer ${plane.as.author.token}` };
      const upload = async () => (await fetch(`${plane.url}/v1/studies`, { method: "POST", headers, body })).json();
      const job = await passed(file);
      expect((await upload()).plan_hash).toBe(job.plan_hash);
      body.set("file", new Blob([Buffer.from(studyFile("café"), "latin1")]));
      expect((await upload()).error.type).toBe("not-utf8");
      body.set("vars", "a=1");
      expect((await upload()).detail).toContain("send JSON");
      expect((await get(`/runs/${job.run_id}/events?cursor=3`)).events[0].seq).toBe(4);
    });

    test("runs of one name are compared, and form a trend", async () => {
      const file = studyFile();
      const [a, b] = [await passed(file), await passed(file)];
      expect(await get(`/compare?a=${a.run_id}&b=${b.study_id}`)).toMatchObject({
        comparable: true,
        regression: false,
      });
      const { items } = await get(`/trend?name=${a.plan.name}`);
      expect(items).toMatchObject(
        [a, b].map(({ run_id }) => ({ run_id, conclusive: true, measures: expect.any(Array) })),
      );
    });
  });
}
