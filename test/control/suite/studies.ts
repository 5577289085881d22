import { describe, expect, test } from "vitest";
import { chain, FINISHED, gitSource, steps, studyFile } from "../wire.ts";

export function studies(plane) {
  const { scope, approve, queue, queued, claim, start, get, send } = steps(plane);

  describe("studies", () => {
    test("the file itself and a submission give one plan, whatever the content type", async () => {
      const file = studyFile("même étude");
      const { plan_hash } = await scope(file);
      for (const type of ["application/yaml", "application/json", "application/x-www-form-urlencoded"]) {
        const reply = await plane.as.author.post("/v1/studies", `\uFEFF${file}\r\n`, { "content-type": type });
        expect([reply.status, reply.json.plan_hash, reply.json.name]).toEqual([201, plan_hash, "même étude"]);
      }
    });

    test("a refusal is a problem with the cause and its place", async () => {
      const { status, headers, json } = await plane.as.author.post("/v1/studies", "title: a\nmethod: [");
      expect([status, headers.get("content-type")]).toEqual([422, "application/problem+json"]);
      expect(json).toMatchObject({ status: 422, exit_code: 1, fields: {}, error: { stage: "load", line: 2 } });
    });

    test.each([
      ["a local source", { source: { type: "local", digest: null, folder: "" } }, 422, "local-source"],
      ["a path", { path: "/study.yaml" }, 422, "local-source"],
      ["a short commit", { source: { ...gitSource("a"), commit: "abc" } }, 400, "bad-request"],
      ["a file over 1 MiB", { file: `# ${"x".repeat(2 ** 20)}` }, 422, "file-too-large"],
    ])("%s is refused", async (_, more, status, type) => {
      const reply = await plane.as.author.post("/v1/studies", { file: studyFile(), ...more });
      expect([reply.status, reply.json.error.type]).toEqual([status, type]);
    });

    test("a body over 4 MiB is refused", async () => {
      const reply = await plane.as.author.post("/v1/studies", "x".repeat(4 * 2 ** 20 + 1));
      expect([reply.status, reply.json.error.type]).toEqual([413, "too-large"]);
    });

    test("broken JSON, an unknown id and an unknown route each say what to do", async () => {
      const broken = await plane.as.admin.post("/v1/tokens", "{", { "content-type": "application/json" });
      expect([broken.status, broken.json.detail]).toEqual([400, expect.stringContaining("/docs")]);
      expect((await plane.as.viewer.get("/v1/runs/run_0")).json.detail).toContain("shakedown list");
      expect((await plane.as.viewer.get("/v1/nothing")).json.error.type).toBe("no-route");
    });

    test("pages hold every study once, newest first", async () => {
      const file = studyFile("paged");
      const made = [];
      for (let count = 0; count < 5; count++) made.unshift((await scope(file)).study_id);
      const seen = [];
      for (let cursor = ""; cursor !== null; ) {
        const page = await get(`/studies?name=paged&limit=2${cursor && `&cursor=${cursor}`}`);
        seen.push(...page.items.map((item) => item.study_id));
        cursor = page.next_cursor;
      }
      expect(seen).toEqual(made);
    });

    test("a write sent several times at once with one key is made once", async () => {
      const study = await scope();
      await approve(study);
      const again = (body) =>
        plane.as.author.post(`/v1/studies/${study.study_id}/runs`, body, { "idempotency-key": study.study_id });
      const replies = [...(await Promise.all([1, 2, 3, 4].map(() => again({ seed: 7 })))), await again({ seed: 7 })];
      const { runs } = await get(`/studies/${study.study_id}`);
      expect(runs).toMatchObject([{ seed: 7 }]);
      expect(replies.map(({ json }) => json.run_id)).toEqual(Array(5).fill(runs[0].run_id));
      expect((await again({ seed: 8 })).json.error.type).toBe("key-reused");
    });

    test("a plan of an older contract stays readable, and does not run", async () => {
      const study = await scope();
      await approve(study);
      await plane.sql("update studies set plan = json_set(plan, '$.contract', 0) where id = ?", study.study_id);
      expect((await queue(study)).json.exit_code).toBe(23);
      expect((await get(`/studies/${study.study_id}`)).name).toBe(study.name);
    });
  });

  describe("consent", () => {
    const consent = (role, { study_id }, body) => plane.as[role].post(`/v1/studies/${study_id}/consents`, body);

    test("no consent, a wrong phrase and an invocation all stop at gate 11", async () => {
      const study = await scope();
      expect((await consent("approver", study, { phrase: "run it" })).json.exit_code).toBe(11);
      expect((await consent("approver", study, { invocation: true })).json.exit_code).toBe(11);
      expect((await queue(study)).json).toMatchObject({ exit_code: 11, fields: { study_id: study.study_id } });
    });

    test("nobody approves their own study, not as an admin, nor with a second token", async () => {
      const { json: own } = await plane.as.admin.post("/v1/studies", studyFile());
      expect((await consent("admin", own, { phrase: own.consent_phrase })).status).toBe(403);
      const { json: second } = await plane.as.admin.post("/v1/tokens", { name: " Author", role: "approver" });
      const study = await scope();
      const headers = { authorization: `Bearer ${second.token}` };
      const path = `/v1/studies/${study.study_id}/consents`;
      expect((await plane.as.author.post(path, { phrase: study.consent_phrase }, headers)).status).toBe(403);
    });

    test("it covers its number of runs and no more, even when they are asked for at once", async () => {
      const study = await scope();
      expect(await approve(study, { runs: 2 })).toMatchObject({ person: "approver", plan_hash: study.plan_hash });
      expect((await get(`/studies?name=${study.name}`)).items[0].approved).toBe(true);
      const replies = await Promise.all(Array.from({ length: 6 }, () => queue(study)));
      expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 409, 409, 409, 409]);
      expect((await queue(study)).json.detail).toContain("used up");
      expect(await get(`/studies/${study.study_id}`)).toMatchObject({
        approved: false,
        consents: [{ status: "used" }],
      });
    });

    test.each([
      ["revoked", ({ study_id }) => plane.as.approver.delete(`/v1/studies/${study_id}/consents`)],
      ["revoked", (run) => plane.as.approver.delete(`/v1/studies/${run.study_id}/consents/${run.consent_id}`)],
      ["expired", ({ consent_id }) => plane.sql("update consents set expires_at = 1 where id = ?", consent_id)],
    ])("once %s, it neither starts a queued run nor queues another", async (word, lapse) => {
      const run = await queued();
      const job = await claim(run);
      await lapse(run);
      expect((await start(job)).status).toBe(409);
      expect(await get(`/runs/${run.run_id}/report`)).toMatchObject({ outcome: "error", exit_code: 11 });
      expect((await queue(run)).json.detail).toContain(word);
    });

    test("a standing consent covers the plan at another commit, and no other plan or its own giver's", async () => {
      const file = studyFile();
      await approve(await scope(file, { source: gitSource("a") }), { branch: "main" });
      const later = await scope(file, { source: gitSource("b") });
      expect((await queue(later)).status).toBe(201);
      expect(await claim(later)).toMatchObject({ branch: "main" });

      const changed = await scope(studyFile(later.name, { lock: "other" }), { source: gitSource("b") });
      expect((await queue(changed)).json.exit_code).toBe(11);
      expect((await get(`/studies/${changed.study_id}`)).previous_approved).toMatch(/^st_/);
      const { json: own } = await plane.as.approver.post("/v1/studies", { file, source: gitSource("c") });
      expect((await queue(own)).json.exit_code).toBe(11);
    });

    test.each([
      ["by policy", 0, "policy", []],
      ["by policy after its setup", 1, "policy", [["output", { source: "setup", text: "" }]]],
      ["for another cause", 1, "start", []],
    ])("a run refused %s spends %i of it", async (_, used, stage, before) => {
      const job = await claim(await queued());
      const failure = { error: { stage, type: "no", message: "No." }, refused: true, exit_code: 1, fields: {} };
      await send(job, chain(job, [...before, ["run.failed", failure], FINISHED]));
      expect((await get(`/runs/${job.run_id}`)).consents).toMatchObject([{ used }]);
    });
  });
}
