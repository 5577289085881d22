import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { openStudy, scope } from "../../scope.ts";
import { reproduction } from "./study-text.ts";

const STUDY = `name: checkout
services:
  app:
    command: node app.mjs
    env: { CACHE: "\${proxies.cache.address}", WORKERS: 2 }
proxies:
  cache: { upstream: "127.0.0.1:6379" }
  api: { upstream: "127.0.0.1:8080", protocol: http }
load: { url: "http://\${services.app.address}/", rate: 300, timeout: 1500ms }
steady_state: [successRate >= 99, p95 <= 250ms]
faults: [{ proxy: cache, type: latency, delay: 400ms }]
`;
const LOCAL = { type: "local", digest: null, folder: "" };

const scoped = async (text, submission = {}) => scope(await openStudy(text), { source: LOCAL, ...submission });
const changed = (changes, submission) => scoped(stringify({ ...parse(STUDY), ...changes }), submission);
const latency = (more) => ({ faults: { proxy: "cache", type: "latency", delay: "1s", ...more } });
const app = (more) => ({ services: { app: { command: "node app.mjs", ...more } } });

test("one study written another way has one hash", async () => {
  const other = `\uFEFF# Café
vars: { delay: 0.4 s, rate: 1 }
faults: { delay: "\${vars.delay}", type: latency, proxy: cache, probability: 100%, at: 0s, for: 10s }
steady_state: ["successRate≥99%", p95 <= 0.25 s]
stop_when:
load: { timeout: 1.5 s, rate: "\${vars.rate}/s", requests: { url: "http://\${ services.app.address }/", method: get } }
proxies:
  api: { protocol: HTTP, upstream: "127.0.0.1:8080" }
  cache: { upstream: "127.0.0.1:6379", protocol: tcp }
services:
  app: { env: { WORKERS: "2", CACHE: "\${proxies.cache.address}" }, command: "node app.mjs\\n", ready: true }
windows: { baseline: 10s }
repeat: 1
name: checkout
`.replaceAll("\n", "\r\n");
  const { plan_hash } = await scoped(STUDY);
  expect((await scoped(other, { vars: { rate: "300" } })).plan_hash).toBe(plan_hash);
  expect((await scoped(JSON.stringify(parse(STUDY)))).plan_hash).toBe(plan_hash);
  expect((await scoped(STUDY.replace("400ms", "401ms"))).plan_hash).not.toBe(plan_hash);
});

test("a number or boolean keeps its spelling where it is text, and nowhere else", async () => {
  const { plan } = await scoped(`name: spelling
vars: { version: 1.10, share: 0.50 }
services:
  app: { command: "run \${vars.version}", env: &env { ZIP: 007, ID: 12345678901234567890, DEBUG: True } }
  other: { command: run, env: { <<: *env } }
load:
  rate: 1e2
  requests: { url: "http://127.0.0.1:1/", weight: "\${vars.share}", headers: { v: 2.0 }, body: { env: { price: 1.50 } } }
steady_state: throughput >= 90/s
faults: { service: app, type: kill }
checks: ./check.sh
accept_weak_exposure: False
`);
  const env = { ZIP: "007", ID: "12345678901234567890", DEBUG: "True" };
  expect(plan.spec).toMatchObject({
    vars: { version: "1.10" },
    services: [{ env }, { env }],
    load: { rate: 100, requests: [{ weight: 0.5, headers: { v: "2.0" }, body: { env: { price: 1.5 } } }] },
    steady_state: [{ threshold: 90 }],
    checks: [{ command: "./check.sh" }],
    accept_weak_exposure: false,
  });
});

test("accents in a name hash alike however they are encoded", async () => {
  const [composed, decomposed] = await Promise.all(
    ["NFC", "NFD"].map((form) => changed({ name: "café".normalize(form) })),
  );
  expect(decomposed.plan_hash).toBe(composed.plan_hash);
});

test.each([
  [{ fault: [] }, /fault: unknown key. Did you mean "faults"/],
  [latency({ proxy: "cach" }), /no proxy "cach". Did you mean "cache"/],
  [latency({ type: "latancy" }), /Did you mean "latency"/],
  [latency({ delay: 400 }), /duration with a unit/],
  [latency({ at: "8s", for: "5s" }), /must fit in the inject window of 10 s/],
  [latency({ times: 2, min_hits: 3 }), /at most 2 times/],
  [{ faults: { proxy: "cache", type: "error" } }, /needs a proxy with protocol: http/],
  [{ faults: { type: "command", run: "iptables -A" } }, /undo: this key is required/],
  [{ faults: ["kill", "pause"].map((type) => ({ type, service: "app" })) }, /at the same time/],
  [{ steady_state: "sucessRate >= 99" }, /Did you mean "successRate"/],
  [{ steady_state: "successRate >= 0.99" }, /in percent.*Did you mean 99\?/],
  [{ steady_state: { successRate: ">= 99" } }, /with no colon/],
  [{ proxies: { cache: { upstream: "redis://127.0.0.1:6379" } } }, /expected host:port/],
  [{ proxies: { cache: { upstream: "127.0.0.1:99999" } } }, /expected host:port/],
  [{ load: { url: "http://127.0.0.1:1/", body: { id: 2 ** 60 } } }, /too long to be sent exactly/],
  [app({ env: ["A=b"] }), /expected a map/],
  [app({ env: { A: null } }), /has no value/],
  [{ steady_state: "p95 <= 250" }, /needs a unit/],
  [{ steady_state: "burnRate < 2" }, /needs an objective/],
  [{ load: { command: "k6 run a.js" } }, /comes from the built-in load/],
  [{ load: { url: "localhost:3000" } }, /starts with http/],
  [{ load: { command: "k6", rate: 3 } }, /either a command or requests/],
  [app({ env: { A: "${services.ap.port}" } }), /no service "ap". Did you mean "app"/],
  [app({ env: { A: "${proxies.cache.adress}" } }), /Did you mean "address"/],
  [app({ env: { A: "${proxy.cache.address}" } }), /Did you mean \$\{proxies/],
  [app({ env: { A: "${vars.size}" } }), /pass --var size=VALUE/],
  [app({ env: { A: "${env.SHAKEDOWN_TOKEN}" } }), /runner's own/],
  [app({ reroute: { DATABASE_URL: "db" } }), /no proxy "db"/],
  [{ setup: "seed ${services.app.port}" }, /no value yet/],
  [{ search: { parameter: "dealy", from: "1ms", to: "1s" } }, /Did you mean "delay"/],
  [{ search: { parameter: "delay", from: "0ms", to: "1s" } }, /above zero/],
  [{ search: { parameter: "delay", from: "1ms", to: "1s", must_hold: "2s" } }, /outside the search/],
])("refuses %j at its line", async (changes, message) => {
  const error = await changed(changes).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  if (error.failure.type !== "reserved-secret") expect(error.failure.line).toBeGreaterThan(0);
});

test.each([
  [{ steady_state: [] }, 10, /no steady state/],
  [{ steady_state: "successRate >= 0" }, 10, /cannot be false/],
  [{ steady_state: "errorRate <= 100" }, 10, /cannot be false/],
  [{ steady_state: "successRate > 100" }, 10, /cannot be true/],
  [{ steady_state: "p95 > 1s" }, 10, /Turn it round/],
  [{ steady_state: "throughput >= 400" }, 10, /at 300 requests a second/],
  [{ faults: [] }, 10, /shakedown explore/],
  [{ stop_when: "successRate >= 20" }, 10, /would stop a sound run/],
  [{ stop_when: "successRate >= 99.9" }, 10, /would stop a sound run/],
  [{ stop_when: "successRate < 0.5" }, 10, /could never trip/],
  [{ stop_when: "errorRate > 100" }, 10, /could never trip/],
  [{ load: undefined, signals: { up: { command: "true" } }, steady_state: "up > 0" }, 10, /min_hits/],
  [latency({ for: "900ms" }), 21, /takes 299 requests.*has 270/],
  [{ steady_state: "successRate >= 99.9" }, 21, /recovery has 1500.*windows.recovery to 20 s/],
])("the gates stop %j with %i", async (changes, exitCode, message) => {
  await expect(changed(changes)).rejects.toMatchObject({ exitCode, message: expect.stringMatching(message) });
});

test("a --var that is misspelt, or holds a secret, is refused", async () => {
  const file = app({ env: { URL: "${vars.url}" } });
  await expect(changed({ ...file, vars: { url: "a" } }, { vars: { ulr: "b" } })).rejects.toThrow('Did you mean "url"');
  await expect(changed(file, { vars: { url: "redis://u:hunter2@host" } })).rejects.toThrow("holds a secret");
});

describe("a secret written in the file", () => {
  const url = "http://${services.app.address}/";
  test.each([
    [app({ env: { DB: "postgres://u:hunter2@${proxies.cache.address}/db" } }), "/services/app/env/DB"],
    [app({ env: { DB: "redis://:hunter2@host" } }), "/services/app/env/DB"],
    [app({ env: { DB: "postgres://u:hunter2$X@host" } }), "/services/app/env/DB"],
    [app({ env: { DB: "Server=db;Password=hunter2;" } }), "/services/app/env/DB"],
    [app({ env: { PGPASSWORD: "hunter2" } }), "/services/app/env/PGPASSWORD"],
    [app({ command: "redis-server --requirepass hunter2 --port $PORT" }), "/services/app/command"],
    [{ checks: { command: "curl -H 'Authorization: Bearer hunter2' x" } }, "/checks/0/command"],
    [{ checks: { command: "API_KEY='hunter2 b' ./check" } }, "/checks/0/command"],
    [{ load: { url, headers: { Authorization: "Basic hunter2" } } }, "/load/headers/Authorization"],
    [{ load: { url: `${url}?access_token=hunter2&page=1` } }, "/load/url"],
    [{ load: { url, body: { user: "a", password: "hunter2" } } }, "/load/body/password"],
    [{ vars: { db_password: "hunter2" }, setup: "seed ${vars.db_password}" }, "/vars/db_password"],
  ])("%j stays out of the plan, and no server takes it", async (changes, pointer) => {
    const local = await changed(changes);
    expect(JSON.stringify(local)).not.toContain("hunter2");
    expect(local.plan.secrets).toEqual([`file:#${pointer}`]);
    await expect(changed(changes, { source: { type: "none" } })).rejects.toThrow("a server does not take those");
  });

  test("what only looks like one stays", async () => {
    const env = {
      TOKEN_TTL: 60,
      USE_AUTH: true,
      CACHE_KEY: "prices",
      TLS_PRIVATE_KEY: "./key.pem",
      DB: "postgres://u:${env.PW}@db",
      MAIL: "http://host:80?to=a@b",
    };
    const { plan } = await changed(app({ env, command: "PGPASSWORD=$PW psql postgres://u:$PW@db --password --quiet" }));
    expect(plan.secrets).toEqual(["PW"]);
  });
});

test("the approver is shown every command in full", async () => {
  const commands = ["make seed", "./up", "./probe", "./depth", "./harm", "./mend", "./verify"];
  const { description } = await changed({
    setup: commands[0],
    ...app({ command: commands[1], ready: { command: commands[2] } }),
    signals: { depth: { command: commands[3] } },
    faults: { type: "command", run: commands[4], undo: commands[5] },
    checks: { command: commands[6] },
  });
  for (const command of commands) expect(description.steps.join("\n")).toContain(`\`${command}\``);
});

test("an exploration tries the standard failures, and writes each back as the same study with that fault", async () => {
  const rich = {
    vars: { size: "a b" },
    setup: "seed ${vars.size}",
    slo: { target: 99.9 },
    signals: { depth: { http: { url: "http://127.0.0.1:1/", path: "a.b" }, timeout: "1.5s" } },
    load: {
      requests: [
        { url: "http://a/", body: {}, weight: 2 },
        { url: "http://b/", method: "PUT" },
      ],
    },
    checks: { command: "./verify", env: { A: "${env.A}" } },
    stop_when: "depth > 5",
  };
  const { spec } = (await changed(rich, { options: { explore: true } })).plan;
  const standard = ["latency", "reset", "refuse", "stall", "blackhole", "lost_reply"];
  expect(spec.faults.map(({ type }) => type)).toEqual([...standard, "error", ...standard]);
  for (const fault of spec.faults) {
    const again = (await scoped(reproduction(spec, fault))).plan.spec;
    expect(again).toEqual({ ...spec, name: again.name, hypothesis: again.hypothesis, faults: [fault], explore: false });
  }
});

test.each(["a://", "://${", "password=", "authorization: ", '"token', "${vars."])(
  "a file full of %j is read without a hang",
  async (piece) => {
    await changed(app({ command: piece.repeat(900_000 / piece.length / 2) })).catch((error) =>
      expect(error.failure).toBeDefined(),
    );
  },
);

test.each([
  [{ url: "http://127.0.0.1:1/graphql?query={a}" }, true],
  [{ url: "http://127.0.0.1:1/api", body: { query: "mutation Add { add { id } }" } }, true],
  [{ url: "http://127.0.0.1:1/api", body: '{"query": "{ books { title } }"}' }, true],
  [{ url: "http://127.0.0.1:1/search", body: { query: "red shoes" } }, false],
  [{ url: "http://127.0.0.1:1/graphql", expect: { status: 200 } }, false],
])("errors in a 200 reply to %j count as a failure: %s", async (load, counted) => {
  const [request] = (await changed({ load })).plan.spec.load.requests;
  const replies = [0, 2].map((indent) => JSON.stringify({ errors: [{ message: "reset" }] }, null, indent));
  const fails = (reply) => request.expect?.lacks?.some((phrase) => reply.includes(phrase)) ?? false;
  expect([...replies, '{"data":{"add":{"errors":[]}}}'].map(fails)).toEqual([counted, counted, false]);
});
