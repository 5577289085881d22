import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../support/cli.ts";
import { freePort, listen, until } from "../support/wait.ts";
import { shop, study } from "./study.ts";

const TOKEN = "a-proxy-token-for-tests";

/** A long-lived `shakedown proxy` in front of a store, as on staging. */
async function staging() {
  const store = createServer((socket) => socket.on("error", () => {}).pipe(socket));
  const upstream = `127.0.0.1:${await listen(store)}`;
  onTestFinished(() => void store.close());
  const url = `http://127.0.0.1:${await freePort()}`;
  project().start(["proxy", "--port", new URL(url).port], { SHAKEDOWN_PROXY_TOKEN: TOKEN });
  const call = (path, body) =>
    fetch(url + path, {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${TOKEN}`, "user-agent": "test" },
    });
  await until(() => call("/version").catch(() => false));
  const { listen: address } = await (await call("/proxies", { name: "store", upstream, listen: "127.0.0.1:0" })).json();
  async function flows() {
    const socket = connect(Number(address.split(":")[1]), "127.0.0.1");
    socket.write("ask\n");
    return once(socket, "data")
      .then(Boolean, () => false)
      .finally(() => socket.destroy());
  }
  return { call, flows, proxies: { store: { remote: url, token: "${env.PROXY_KEY}" } } };
}

const LONG = { warmup: 0, baseline: "1s", inject: "10m", recovery: "1s" };

test("a study arms a remote proxy, counts its hits, and leaves traffic flowing", async () => {
  const { proxies, flows } = await staging();
  const changes = { proxies, env: { FLAWS: "fallback" }, faults: { proxy: "store", type: "reset" } };
  const { report } = await study(changes, { env: { PROXY_KEY: TOKEN } });
  expect(report).toMatchObject({ outcome: "passed", conclusive: true, cleanup: { items: [{ status: "undone" }] } });
  expect(await flows()).toBe(true);
});

test.each(["SIGTERM", "SIGKILL"])("after %s to the runner, traffic is clean", async (signal) => {
  const { proxies, flows } = await staging();
  const folder = shop({ proxies, windows: LONG }, {}, { PROXY_KEY: TOKEN });
  const run = folder.begin();
  await folder.reached("fault.armed");
  expect(await flows()).toBe(false);
  await run.stop(signal);
  expect(await (signal === "SIGKILL" ? until(flows) : flows())).toBe(true);
});

test("a fault that the remote proxy dropped early never passes", async () => {
  const { proxies, call } = await staging();
  const folder = shop(
    { proxies, env: { FLAWS: "fallback" }, windows: { ...LONG, inject: "5s" } },
    {},
    { PROXY_KEY: TOKEN },
  );
  const run = folder.begin();
  await folder.reached("load.sampled", ({ window }) => window === "inject");
  await call("/reset", {});
  const { json } = await run.done;
  expect(json.outcome).toBe("not-exercised");
  expect(json.verdict).toContain("dropped it early");
});
