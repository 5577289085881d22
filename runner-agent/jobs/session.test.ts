import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { project } from "../../test/support/cli.ts";
import { openSession } from "./session.ts";

test("a plan can name a secret in a file only in a local run", async () => {
  const { dir, home } = project({ "decoy.json": { key: "a-decoy-value" } });
  vi.stubEnv("SHAKEDOWN_HOME", home);
  const name = "file:decoy.json#/key";
  const job = { plan: { secrets: [name] }, path: join(dir, "study.yaml") };
  const secretUnder = async (policy) => {
    const links = { plane: null, giveUp: AbortSignal.abort() };
    const session = openSession({ kind: "service", job, policy }, () => ({ root: dir, folder: dir }), links);
    await session.close().catch(() => {});
    return session.context.secret(name);
  };
  expect(await secretUnder(null)).toBe("a-decoy-value");
  expect(await secretUnder({ env: [], mounts: [], sandbox: false })).toBeUndefined();
  vi.unstubAllEnvs();
});
