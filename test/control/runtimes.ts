import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll } from "vitest";
import { openFile } from "../../app/store/file.ts";
import { launch, ROOT } from "../support/cli.ts";
import { ADMIN_TOKEN, roles, served } from "../support/team.ts";
import { freePort, until } from "../support/wait.ts";
import { startBridge } from "./hrana-bridge.ts";

const bin = (name) => join(ROOT, "node_modules/.bin", name);

async function node(path) {
  const server = launch(["serve", "--port", "0", "--database", path], { env: { SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN } });
  return { url: await served(server), stop: () => server.stop() };
}

async function deno(path, folder) {
  const PORT = String(await freePort());
  const settings = { SHAKEDOWN_DATABASE: `file:${path}`, SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN, PORT };
  const env = { ...process.env, ...settings, DENO_NO_UPDATE_CHECK: "1", DENO_DIR: join(folder, "deno") };
  const args = [
    "run",
    "--allow-all",
    "--no-lock",
    "--cached-only",
    "--quiet",
    "--unstable-no-legacy-abort",
    "app/entry/deno.ts",
  ];
  // In a group of its own, as the npm package starts the real program as a child.
  const child = spawn(bin("deno"), args, { cwd: ROOT, env, stdio: ["ignore", "ignore", "inherit"], detached: true });
  const exited = once(child, "exit");
  const url = `http://127.0.0.1:${PORT}`;
  await until(() => {
    if (child.exitCode !== null) throw new Error("Deno exited");
    return fetch(`${url}/healthz`).catch(() => null);
  });
  return { url, stop: () => process.kill(-child.pid) && exited };
}

/** The bundle that `wrangler deploy` would upload, on workerd, over the bridge. */
async function workerd(path, folder) {
  const { Miniflare } = await import("miniflare");
  const quiet = { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true", XDG_CONFIG_HOME: folder };
  const options = { cwd: ROOT, env: { ...process.env, ...quiet } };
  await promisify(execFile)(bin("wrangler"), ["deploy", "--dry-run", "--outdir", folder], options);
  const bridge = await startBridge(path, "database-token");
  const bindings = { SHAKEDOWN_DATABASE: bridge.url, SHAKEDOWN_DATABASE_TOKEN: "database-token" };
  const script = readFileSync(join(folder, "worker.js"), "utf8");
  const worker = new Miniflare({
    modules: [{ type: "ESModule", path: "worker.js", contents: script }],
    compatibilityDate: /compatibility_date = "(.+)"/.exec(readFileSync(join(ROOT, "wrangler.toml"), "utf8"))[1],
    bindings: { ...bindings, SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN },
    cf: false,
    unsafeTriggerHandlers: true,
  });
  const url = (await worker.ready).origin;
  const unmigrated = await (await fetch(`${url}/healthz`)).json();
  await launch(["migrate"], { env: bindings }).done;
  const tick = () => fetch(`${url}/cdn-cgi/handler/scheduled`).then((reply) => reply.text());
  return { url, bridge, script, unmigrated, tick, stop: () => worker.dispose().then(bridge.close) };
}

/**
 * A control plane on a runtime, for all tests of a file: `url`, a caller `as` each role, `sql` straight to its
 * database, and `tick`, which fires the cron trigger where there is one.
 */
export function planeOn(runtime) {
  const plane = { tick: async () => {} };
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), "shakedown-test-"));
    const path = join(folder, "server.db");
    Object.assign(plane, { folder }, await { node, deno, workerd }[runtime](path, folder));
    plane.client = (await openFile(`file:${path}`)).$client;
    plane.sql = async (sql, ...args) => (await plane.client.execute({ sql, args })).rows;
    plane.as = await roles(plane.url);
  });
  afterAll(async () => {
    plane.client?.close();
    await plane.stop?.();
    rmSync(plane.folder, { recursive: true, force: true });
  });
  return plane;
}
