import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { caller, served, team } from "../support/team.ts";
import { freePort, until } from "../support/wait.ts";
import { claimRequest } from "./wire.ts";

test("the first admin token is shown once, and tokens made on the same home work at once", async () => {
  const p = project();
  const first = p.start(["serve", "--port", "0"]);
  const url = await served(first);
  const [token] = /sdt_\w+/.exec(first.output.stdout);
  expect([new URL(url).hostname, (await caller(url, token).get("/v1/me")).json.role]).toEqual(["127.0.0.1", "admin"]);
  expect(statSync(join(p.home, "shakedown.db")).mode & 0o077).toBe(0);

  const made = (await p.agent(["token", "create", "--name", "ci", "--role", "viewer", "--expires", "90 d"])).json;
  expect((await caller(url, made.token).get("/v1/me")).json.name).toBe("ci");
  const remote = { SHAKEDOWN_SERVER: url, SHAKEDOWN_TOKEN: token };
  expect((await p.run(["token", "list"], remote)).stdout).toContain(made.token_id);
  expect((await p.run(["token", "revoke", made.token], remote)).stderr).not.toContain(made.token);
  await p.run(["token", "revoke", made.token_id], remote);
  expect((await caller(url, made.token).get("/v1/me")).status).toBe(401);

  expect((await first.stop()).code).toBe(0);
  const second = p.start(["serve", "--port", "0"]);
  await served(second);
  expect(second.output.stdout).not.toContain("sdt_");
});

test("what keeps a server from starting is named", async () => {
  const t = await team({ "notes.txt": "This is not a database, and must stay as it is." });
  const type = async (args, env) => (await t.agent(["serve", ...args], env)).json.error.type;
  expect(await type(["--port", new URL(t.url).port])).toBe("port-unavailable");
  expect(await type(["--database", "notes.txt"])).toBe("database-unavailable");
  expect(await type(["--database", `http://127.0.0.1:${await freePort()}`])).toBe("database-unavailable");
  expect(await type(["--host", "0.0.0.0"], { SHAKEDOWN_ADMIN_TOKEN: "secret" })).toBe("weak-admin-token");
});

test("a token over its rate is refused, but can still halt, and slows no other", async () => {
  const { as } = await team({}, { serve: ["--rate-limit", "1"] });
  const refused = await until(async () =>
    (await Promise.all([1, 2, 3, 4, 5].map(() => as.viewer.get("/v1/me")))).find(({ status }) => status === 429),
  );
  expect(refused.headers.get("retry-after")).toBe("1");
  expect([(await as.viewer.put("/v1/halt")).status, (await as.author.get("/v1/me")).status]).toEqual([200, 200]);
});

test("a server that is stopped answers its long polls first", async () => {
  const t = await team();
  const poll = t.as.runner.post("/v1/jobs/claim", claimRequest([], { wait_ms: 30_000 }));
  await until(async () => (await t.as.admin.get("/v1/runners")).json.items.length === 1);
  expect([(await t.stopServer()).code, (await poll).json.job]).toEqual([0, null]);
});

test("webhooks are managed from the command line", async () => {
  const t = await team();
  const admin = (...args) => t.agent(["webhook", ...args], t.env("admin"));
  expect((await admin("create", "ftp://127.0.0.1")).json.error.message).toContain("http or https");
  const { webhook_id, topics } = (await admin("create", `${t.url}/v1/me`, "--topic", "halt,run.finished")).json;
  expect(topics).toEqual(["halt", "run.finished"]);
  await t.as.admin.put("/v1/halt");
  await until(async () => (await admin("deliveries", webhook_id)).json.items[0].last_error?.includes("401"));
  await admin("delete", webhook_id);
  expect((await admin("list")).json.items).toEqual([]);
});
