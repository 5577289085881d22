import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../support/wait.ts";
import { shop, study } from "./study.ts";

async function refusal(changes) {
  const { report, events } = await study(changes);
  expect(report).toMatchObject({ outcome: "error", exit_code: 1, conclusive: false, cleanup: { status: "clean" } });
  expect(events().map(({ type }) => type)).not.toContain("fault.armed");
  return report.error.message;
}

test.each([
  [
    "a missing program",
    { shop: { command: "no-such-program --port $PORT" } },
    /shop exited with 127.*not found.*no-such-program/s,
  ],
  [
    "a crash at start",
    { shop: { command: "echo bad config >&2; exit 2" } },
    /shop exited with 2 before it was ready.*bad config/s,
  ],
  ["a daemon", { shop: { command: "true" } }, /must stay in the foreground/],
  [
    "a service that never gets ready",
    { shop: { command: "echo waiting for nothing; PORT=0 exec node shop.mjs", ready: "port", ready_timeout: "2s" } },
    /shop was not ready after 2 s: nothing listens on 127.0.0.1:\d+.*waiting for nothing/s,
  ],
  [
    "a line that is never printed",
    { shop: { ready: { log: "listening" }, ready_timeout: "1s" } },
    /has not printed "listening"/,
  ],
  ["a failing setup", { setup: ["true", "echo no lockfile; exit 1"] }, /setup command .* exited with 1.*no lockfile/s],
  [
    "a secret that is not set",
    { env: { KEY: "${env.NOT_SET_ANYWHERE}" } },
    /needs the environment variable NOT_SET_ANYWHERE/,
  ],
  [
    "a load command that cannot run",
    { load: { command: "no-such-tool run" }, signals: { up: { command: "sleep 1; echo 1" } }, steady_state: "up > 0" },
    /load command exited with 127.*no-such-tool/s,
  ],
])("%s gives its cause, and leaves nothing running", async (_, changes, message) => {
  expect(await refusal(changes)).toMatch(message);
});

test("a taken port is named, whether a proxy or a service wanted it", async () => {
  const holder = createServer();
  const port = await listen(holder);
  onTestFinished(() => holder.close());
  expect(await refusal({ proxies: { store: { upstream: "${services.store.address}", listen: port } } })).toContain(
    `port ${port}`,
  );
  expect(await refusal({ shop: { port } })).toContain(`port ${port}`);
});

test("a mistake in the file is shown at its line, and nothing starts", async () => {
  const folder = shop({}, { "typo.yaml": "name: shop\nservices:\n  shop:\n    comand: node shop.mjs\n" });
  const { json } = await folder.agent(["run", "typo.yaml"]);
  expect(json.error).toMatchObject({ line: 4, column: 5, message: expect.stringContaining('Did you mean "command"?') });
  expect(folder.pids()).toEqual([]);
});

test.each([
  [{ shop: { command: "no-such-program --port $PORT" } }, "missing-program"],
  [{ shop: { env_file: ".env" } }, "missing-file"],
  [{ env: { KEY: "${env.NOT_SET_ANYWHERE}" } }, "missing-secret"],
  [{ shop: { command: "cd . && exec node shop.mjs" } }, undefined],
])("validate tells what this machine lacks for %j, unless it is asked for the schema only", async (changes, type) => {
  const folder = shop(changes);
  expect((await folder.agent(["validate", "study.json"])).json.error?.type).toBe(type);
  expect((await folder.agent(["validate", "study.json", "--schema-only"])).json.valid).toBe(true);
});
