import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { project } from "./cli.ts";
import { until } from "./wait.ts";

export const ADMIN_TOKEN = "an-admin-token-for-tests-only";

/** Calls the API at `url` with a token. Each call gives `{status, headers, text, json}`; a string body is sent as it is. */
export function caller(url, token, send = fetch) {
  const call = (method) => async (path, body, headers) => {
    const type = typeof body === "string" ? "application/yaml" : "application/json";
    const reply = await send(url + path, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": type }),
        ...headers,
      },
      body: body && (typeof body === "string" ? body : JSON.stringify(body)),
    });
    const text = await reply.text();
    const json = /json/.test(reply.headers.get("content-type") ?? "") ? JSON.parse(text) : undefined;
    return { status: reply.status, headers: reply.headers, text, json };
  };
  return { token, get: call("GET"), post: call("POST"), put: call("PUT"), delete: call("DELETE") };
}

/** A caller for each role, named as its role is. */
export async function roles(url, send = fetch) {
  const admin = caller(url, ADMIN_TOKEN, send);
  const made = ["viewer", "author", "approver", "runner"].map(async (role) => {
    const { json } = await admin.post("/v1/tokens", { name: role, role });
    return [role, caller(url, json.token, send)];
  });
  return { admin, ...Object.fromEntries(await Promise.all(made)) };
}

/** Resolves to the address of a launched `serve`, once it listens. */
export async function served({ output, child }) {
  // Not `until`, as benchmarks use this outside Vitest.
  while (!output.stdout.includes("/docs")) {
    if (child.exitCode !== null) throw new Error(output.stderr);
    await sleep(25);
  }
  return /http:[^\s,]+/.exec(output.stdout)[0];
}

const GIT_SETTINGS = [
  "user.name=author",
  "user.email=author@example.com",
  "commit.gpgsign=false",
  "protocol.file.allow=always",
];

export const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync("git", [...GIT_SETTINGS.flatMap((each) => ["-c", each]), ...args], { cwd, encoding: "utf8" }).trim();

/** Commits all that is in a folder, on `main`, and returns the commit. */
export function commit(dir) {
  const git = gitIn(dir);
  if (!existsSync(join(dir, ".git"))) git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--allow-empty", "--message", "Add the study");
  return git("rev-parse", "HEAD");
}

export function addSubmodule(dir, address, path) {
  commit(dir);
  gitIn(dir)("submodule", "--quiet", "add", address, path);
  gitIn(dir)("submodule", "--quiet", "update", "--init", "--recursive");
  commit(dir);
}

/**
 * A `project` with `shakedown serve` beside it, for one test.
 * `as.author.post(...)` calls the API, and `agent(args, env("author"))` the CLI, in a role.
 */
export async function team(files = {}, { serve: serveArgs = [] } = {}) {
  const folder = project(files);
  const database = join(folder.home, "..", "server.db");
  const start = (port) =>
    folder.start(["serve", "--port", port, "--database", database, ...serveArgs], {
      SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN,
    });
  let server = start("0");
  const url = await served(server);
  const as = await roles(url);
  const env = (role) => ({ SHAKEDOWN_SERVER: url, SHAKEDOWN_TOKEN: as[role].token });
  let runners = 0;

  return {
    ...folder,
    url,
    database,
    as,
    env,
    stopServer: (signal) => server.stop(signal),
    async startServer() {
      server = start(new URL(url).port);
      await served(server);
    },
    /** Starts a runner with a home of its own, and resolves once it is claiming. */
    async runner(args = [], extra = {}) {
      const name = `runner-${++runners}`;
      const home = join(folder.home, "..", name);
      const started = folder.start(["runner", "--name", name, ...args], {
        ...env("runner"),
        SHAKEDOWN_HOME: home,
        ...extra,
      });
      await until(async () => {
        if (started.child.exitCode !== null) throw new Error(started.output.stderr);
        return (await as.admin.get("/v1/runners")).json.items.some((each) => each.name === name);
      });
      return { ...started, name, home };
    },
    /** Scopes a file's text or a submission as the author, and approves it. */
    async approved(submission, terms = {}) {
      const { json: study } = await as.author.post("/v1/studies", submission);
      if (!study.study_id) throw new Error(study.detail);
      await as.approver.post(`/v1/studies/${study.study_id}/consents`, { phrase: study.consent_phrase, ...terms });
      return study;
    },
    queue: async ({ study_id }) => (await as.author.post(`/v1/studies/${study_id}/runs`)).json,
    /** Waits for a run to end, and gives its report. */
    report: ({ run_id }) =>
      until(async () => {
        const { status, json } = await as.viewer.get(`/v1/runs/${run_id}/report`);
        return status === 200 && json;
      }, 100_000),
  };
}
