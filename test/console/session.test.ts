import { expect, it } from "vitest";
import { openFile } from "../../app/store/file.ts";
import { project } from "../support/cli.ts";
import { ADMIN_TOKEN, caller, served, team } from "../support/team.ts";
import { target } from "./support.ts";
import { send, visitor } from "./visitor.ts";

it("signs in with a cookie that no script can read, under a strict policy", async () => {
  const { url, as } = await team();
  const reply = await send(url, "/sign-in", { token: ` ${as.viewer.token}\n`, next: "/runs?cursor=5" });
  expect(reply.headers.get("location")).toBe("/runs?cursor=5");
  expect(reply.headers.get("set-cookie")).toMatch(/; HttpOnly; SameSite=Lax$/);
  const behindTls = { origin: "https://localhost", "sec-fetch-site": "same-origin" };
  const secured = await send(url, "/sign-in", { token: as.viewer.token }, behindTls);
  expect(secured.headers.get("set-cookie")).toContain("Secure");

  const home = await (await visitor(url, as.viewer.token)).get("/");
  expect(home.headers.get("content-security-policy")).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(home.headers.get("content-security-policy")).not.toContain("unsafe");
  expect(home.headers.get("cache-control")).toBe("no-store");
  expect(await home.text()).not.toContain(as.viewer.token);

  for (const token of ["", "wrong", "clé’\nx", as.runner.token]) {
    const refused = await send(url, "/sign-in", { token });
    expect([refused.status, refused.headers.get("set-cookie")]).toEqual([401, null]);
  }
  for (const next of ["//localhost:1", "/\\localhost", "/\t/localhost", "http://localhost:1/", "javascript:1"]) {
    expect((await send(url, "/sign-in", { token: as.viewer.token, next })).headers.get("location")).toBe("/");
  }
});

it("keeps the token out of the cookie, whose secret the API refuses and which ends on the server", async () => {
  const { url, as, database } = await team();
  const [leaving, staying] = [await visitor(url, as.admin.token), await visitor(url, as.admin.token)];
  expect(leaving.cookie).not.toContain(as.admin.token);
  const [name, secret] = leaving.cookie.split("=");
  expect((await caller(url, secret).get("/v1/me")).status).toBe(401);
  const withToken = await fetch(url, { headers: { cookie: `${name}=${as.admin.token}` }, redirect: "manual" });
  expect(withToken.status).toBe(303);

  await leaving.post("/sign-out", {});
  expect([(await leaving.get("/")).status, (await staying.get("/")).status]).toEqual([303, 200]);
  const { $client } = await openFile(`file:${database}`);
  await $client.execute("update sessions set expires_at = 1");
  $client.close();
  expect((await staying.get("/")).status).toBe(303);
});

it("takes a form only from its own page and session", async () => {
  const { url, as } = await team();
  const [admin, viewer] = [await visitor(url, as.admin.token), await visitor(url, as.viewer.token)];
  const otherPort = { origin: "http://127.0.0.1:1", "sec-fetch-site": "same-site" };
  expect((await admin.post("/halt", {}, otherPort)).status).toBe(403);
  expect((await admin.post("/halt", { csrf: "" })).status).toBe(403);
  expect((await admin.post("/halt", { csrf: viewer.csrf })).status).toBe(403);
  expect((await admin.get("/halt")).status).toBe(404);
  expect((await send(url, "/sign-in", { token: as.viewer.token }, otherPort)).status).toBe(403);
  expect((await as.admin.get("/v1/halt")).json.halted).toBe(false);
  expect((await admin.post("/halt", {})).status).toBe(303);
  expect((await as.admin.get("/v1/halt")).json.halted).toBe(true);
});

it("holds everyone to their role, and ends a session with its token", async () => {
  const [{ url, as }, { file }] = [await team(), await target()];
  const { json: study } = await as.admin.post("/v1/studies", file());
  const path = `/studies/${study.study_id}`;
  for (const role of ["viewer", "author", "admin"]) {
    const person = await visitor(url, as[role].token);
    expect(await person.page(path)).not.toContain('name="phrase"');
    const reply = await person.post(`${path}/approve`, { phrase: study.consent_phrase });
    expect(reply.status).toBe(403);
    expect(await reply.text()).toMatch(role === "admin" ? /Nobody approves a study that they wrote/ : /role is/);
  }
  expect((await as.viewer.get(`/v1${path}`)).json.consents).toEqual([]);

  const { json: made } = await as.admin.post("/v1/tokens", { name: "guest", role: "viewer" });
  const guest = await visitor(url, made.token);
  expect((await guest.post("/resume", {})).status).toBe(403);
  await as.admin.delete(`/v1/tokens/${made.token_id}`);
  expect((await guest.get(path)).headers.get("location")).toBe(`/sign-in?next=${encodeURIComponent(path)}`);
  const tooLate = await guest.post("/halt", {});
  expect(await guest.page(tooLate.headers.get("location"))).toContain("nothing was done");
});

it("shows the local runs of a home, and gives their reports as files", async () => {
  const folder = project({ "study.json": (await target()).file() });
  const { json: report } = await folder.agent(["run", "study.json"]);
  const url = await served(folder.start(["serve", "--port", "0"], { SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN }));
  const admin = await visitor(url, ADMIN_TOKEN);
  expect(await admin.page("/")).toContain(`/runs/${report.run_id}`);
  expect(await admin.page(`/runs/${report.run_id}`)).toContain(report.plan_hash);
  expect(await admin.page(`/studies/${report.study_id}`)).toContain(`shakedown run ${report.study_id}`);
  const download = await admin.get(`/runs/${report.run_id}/report/json`);
  expect(download.headers.get("content-disposition")).toBe(`attachment; filename="${report.run_id}.json"`);
  expect(await download.json()).toEqual(report);
});
