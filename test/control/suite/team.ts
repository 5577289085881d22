import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { caller } from "../../support/team.ts";
import { listen, until } from "../../support/wait.ts";
import { gitSource, steps, studyFile } from "../wire.ts";

export function team(plane) {
  const { scope, approve, queue, queued, claim, start, beat, running, passed, get } = steps(plane);
  const eventually = (condition) => until(() => plane.tick().then(condition));

  async function halt(reason) {
    onTestFinished(() => plane.as.admin.delete("/v1/halt"));
    return (await plane.as.viewer.put("/v1/halt", { reason })).json;
  }

  /** A receiver that answers with `answer`, and a webhook that points at it. */
  async function hooked(options, answer = (response) => response.end()) {
    const received = [];
    const server = createServer(async (request, response) => {
      received.push({ headers: request.headers, body: await text(request) });
      answer(response, received.length);
    });
    const url = `http://127.0.0.1:${await listen(server)}/private-part`;
    const { json: hook } = await plane.as.admin.post("/v1/webhooks", { url, ...options });
    onTestFinished(async () => {
      await plane.as.admin.delete(`/v1/webhooks/${hook.webhook_id}`);
      server.close().closeAllConnections();
    });
    return { ...hook, received };
  }

  describe("tokens", () => {
    test("one is stored hashed, and stops working when it is revoked or has expired", async () => {
      const make = async (more) =>
        (await plane.as.admin.post("/v1/tokens", { name: "ci", role: "viewer", ...more })).json;
      const me = ({ token }) => caller(plane.url, token).get("/v1/me");
      const made = await make();
      expect((await me(made)).json).toEqual({ name: "ci", role: "viewer" });
      expect(JSON.stringify([await plane.sql("select * from tokens"), await get("/audit")])).not.toContain(made.token);
      await plane.as.admin.delete(`/v1/tokens/${made.token_id}`);
      expect((await me(made)).status).toBe(401);
      const brief = await make({ expires_in_ms: 1 });
      await until(async () => (await me(brief)).status === 401);
    });

    test("the audit log cannot be changed", async () => {
      await expect(plane.sql("delete from audit")).rejects.toThrow("append-only");
      await expect(plane.sql("update audit set person = ''")).rejects.toThrow("append-only");
    });
  });

  describe("halt", () => {
    test("it stops what runs, closes what waits and refuses more, until an admin resumes", async () => {
      const [live, waiting, claimed] = [await running(), await queued(), await claim(await queued())];
      const state = await halt("checkout is down");
      expect(state).toMatchObject({ halted: true, by: "viewer", reason: "checkout is down" });
      expect(state.unconfirmed.map((run) => run.run_id)).toContain(live.run_id);
      expect((await beat(live)).json.stop).toEqual({ kind: "halt", name: "viewer", reason: "checkout is down" });
      expect((await start(claimed)).status).toBe(409);
      expect((await queue(waiting)).json.detail).toContain("checkout is down");
      await plane.as.admin.delete("/v1/halt");
      expect(await claim(waiting)).toBeNull();
      expect((await get(`/runs/${waiting.run_id}/report`)).interrupted_by.kind).toBe("halt");
      expect((await queue(waiting)).status).toBe(201);
    });

    test.each([
      ["", "application/json", null],
      ['{"reason": "typed in haste"}', "application/x-www-form-urlencoded", "typed in haste"],
    ])("it takes the body '%s' sent as %s", async (body, type, reason) => {
      onTestFinished(() => plane.as.admin.delete("/v1/halt"));
      const { json } = await plane.as.viewer.put("/v1/halt", body, { "content-type": type });
      expect(json).toMatchObject({ halted: true, reason });
    });

    test("a resume that is sent again does not end a later halt", async () => {
      const resume = () => plane.as.admin.delete("/v1/halt", undefined, { "idempotency-key": "resume-once" });
      await halt("first");
      await resume();
      await halt("second");
      expect((await resume()).json).toMatchObject({ halted: true, reason: "second" });
    });
  });

  describe("schedules", () => {
    const schedule = ({ study_id }, cron = "0 9 1 1 *", more = {}) =>
      plane.as.author.post("/v1/schedules", { study_id, cron, ...more });

    test("one needs a standing consent and a time that comes", async () => {
      const study = await scope();
      await approve(study);
      expect((await schedule(study)).json.exit_code).toBe(11);
      await approve(study, { branch: "main" });
      for (const [cron, more] of [["daily"], ["* * * * * *"], ["0 0 31 2 *"], ["0 9 * * *", { timezone: "Mars" }]]) {
        expect((await schedule(study, cron, more)).json.error.type).toBe("bad-schedule");
      }
      expect((await schedule(study, "0 9 * * *", { timezone: "Asia/Tokyo" })).json.next_at).toMatch(/T00:00:00/);
    });

    test("when due it queues one run, does not pile them up, and says why it could not", async () => {
      const study = await scope(studyFile(), { source: gitSource("a") });
      await approve(study, { branch: "main" });
      const { schedule_id } = (await schedule(study)).json;
      let due = 0;
      async function fire() {
        await plane.sql("update schedules set next_at = ? where id = ?", ++due, schedule_id);
        return eventually(async () =>
          (await get("/schedules")).items.find(
            (each) => each.schedule_id === schedule_id && new Date(each.next_at) > due,
          ),
        );
      }
      const { last_run_id } = await fire();
      expect((await fire()).last_error).toContain("had not ended");
      expect((await get(`/runs?study_id=${study.study_id}`)).items).toMatchObject([
        { run_id: last_run_id, requested_by: schedule_id },
      ]);
      await plane.as.author.post(`/v1/runs/${last_run_id}/cancel`);
      await plane.as.approver.delete(`/v1/studies/${study.study_id}/consents`);
      expect((await fire()).last_error).toContain("revoked");
      expect((await plane.as.author.delete(`/v1/schedules/${schedule_id}`)).status).toBe(200);
    });
  });

  describe("webhooks", () => {
    test("each piece of news arrives signed", async () => {
      const { received, secret } = await hooked();
      const { run_id } = await passed();
      await halt();
      const news = () => received.map(({ body, headers }) => new Webhook(secret).verify(body, headers));
      const ours = () => news().filter(({ data }) => (data.run_id ?? run_id) === run_id);
      await eventually(() => ours().length === 4);
      expect(
        ours()
          .map(({ type }) => type)
          .sort(),
      ).toEqual(["consent.wanted", "halt", "run.finished", "run.started"]);
      expect(ours().find(({ type }) => type === "run.finished").data.outcome).toBe("passed");
      expect((await plane.as.admin.get("/v1/webhooks")).text + JSON.stringify(await get("/audit"))).not.toContain(
        "private-part",
      );
    });

    test("a failed delivery is tried again under the same id, and a name stays text in Slack", async () => {
      const failOnce = (response, count) => response.writeHead(count === 1 ? 500 : 200).end();
      const { received, webhook_id } = await hooked({ format: "slack", topics: ["consent.wanted"] }, failOnce);
      await scope(studyFile("<!channel> & co"));
      const history = async () => (await plane.as.admin.get(`/v1/webhooks/${webhook_id}/deliveries`)).json.items;
      await eventually(async () => (await history())[0].status === "delivered");
      expect(await history()).toMatchObject([{ attempts: 2, delivery_id: received[0].headers["webhook-id"] }]);
      expect(received[1].headers["webhook-id"]).toBe(received[0].headers["webhook-id"]);
      expect(JSON.parse(received[1].body).text).toContain("&lt;!channel&gt; &amp; co");
    });

    test("a receiver that hangs delays no run, no halt and no other receiver", async () => {
      const hung = await hooked({}, () => {});
      const { received } = await hooked({ topics: ["halt"] });
      await passed();
      await halt();
      await until(() => received.length === 1 && hung.received.length > 0);
      const { items } = (await plane.as.admin.get(`/v1/webhooks/${hung.webhook_id}/deliveries`)).json;
      expect(items.filter(({ status }) => status !== "pending")).toEqual([]);
    });
  });
}
