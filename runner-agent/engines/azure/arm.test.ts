import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Arm } from "./arm.ts";
import { validate } from "./configuration.ts";
import { readLegs } from "./execution-plan.ts";
import { readSignal } from "./monitor.ts";
import { siteOf } from "./site.ts";

const ORIGIN = "https://127.0.0.1:1";

/** A client whose transport opens no socket: it gives these replies in turn, and then the last for ever. */
function scripted(...replies) {
  const [sent, waits] = [[], []];
  const transport = {
    wait: async (ms) => void waits.push(ms),
    async send(request) {
      const reply = replies[Math.min(sent.push(request), replies.length) - 1];
      if (reply instanceof Error) throw reply;
      return { status: 200, headers: {}, ...reply };
    },
  };
  return {
    arm: new Arm(
      { arm: ORIGIN, logs: ORIGIN, intervalMs: 20_000, paceMs: 20_000, host: null },
      transport,
      new AbortController().signal,
    ),
    sent,
    waits,
  };
}

const call = { kind: "thing.do", method: "POST", url: `${ORIGIN}/thing` };

describe("the client", () => {
  test("waits as long as it is asked, and otherwise backs off", async () => {
    const { arm, waits } = scripted(
      { status: 429, headers: { "retry-after": "7" } },
      { status: 503 },
      new Error("reset"),
      {},
    );
    await arm.send(call);
    expect(waits).toEqual([7000, 2000, 4000]);
  });

  test.each([
    [{ status: 500 }, {}, 5],
    [{ status: 500 }, { once: true }, 1],
    [new Error("reset"), { once: true }, 1],
    [{ status: 403 }, {}, 1],
    [{ status: 302, headers: { location: `${ORIGIN}/elsewhere` } }, {}, 1],
  ])("gives up on %j %j after %i", async (reply, options, attempts) => {
    const { arm, sent } = scripted(reply);
    await expect(arm.send({ ...call, ...options })).rejects.toThrow("thing.do");
    expect(sent).toHaveLength(attempts);
  });

  test("prefers the status link, and stops on a validation's own words", async () => {
    const headers = { location: `${ORIGIN}/result`, "azure-asyncoperation": `${ORIGIN}/status?s=a%2fb` };
    const { arm, sent } = scripted(
      { status: 202, headers },
      { body: { status: "Resolving" } },
      { body: { status: "RequiresAttention" } },
    );
    await arm.perform(call);
    expect(sent.slice(1).map(({ url }) => url)).toEqual(Array(2).fill(headers["azure-asyncoperation"]));
  });

  test("reports an operation that fails, and gives up on one that never ends", async () => {
    const started = { status: 201, headers: { "azure-asyncoperation": `${ORIGIN}/status` } };
    await expect(
      scripted(started, { body: { status: "Failed", error: { code: "Quota", message: "Too many." } } }).arm.perform(
        call,
      ),
    ).rejects.toThrow("Too many.");
    await expect(scripted(started, { body: { status: "Running" } }).arm.perform(call)).rejects.toThrow("Gave up");
  });

  test("takes a validation from its own link, where the published API puts it", async () => {
    const started = { status: 202, headers: { location: `${ORIGIN}/result` } };
    const { arm, sent } = scripted(started, { body: { properties: { status: "NoResolvedResources" } } });
    expect([(await validate(arm, "/configuration")).status, sent.length]).toEqual(["NoResolvedResources", 2]);
  });

  test("does not follow pages in a circle", async () => {
    await expect(
      scripted({ body: { value: [1], nextLink: call.url } }).arm.list("thing.list", call.url, z.number()),
    ).rejects.toThrow("never end");
  });
});

test("addresses come from the cloud's name or the machine, and carry no token in the clear", () => {
  expect(siteOf("usgov", {}, {})).toMatchObject({ arm: "https://management.usgovcloudapi.net", credential: "default" });
  expect(siteOf("public", {}, { SHAKEDOWN_AZURE_ARM_URL: `${ORIGIN}/` }).arm).toBe(ORIGIN);
  expect(() => siteOf("public", {}, { SHAKEDOWN_AZURE_ARM_URL: "http://arm.invalid" })).toThrow("https");
  expect(() => siteOf("public", {}, { SHAKEDOWN_AZURE_CREDENTIAL: "any" })).toThrow("must be one of");
});

test("watching more often does not shorten the waits for Azure itself", () => {
  const pace = (inject, interval) => siteOf("public", { inject, interval }, {}).paceMs;
  expect([pace(600_000, 1_000), pace(60_000, 6_000), pace(20_000, 2_000)]).toEqual([20_000, 20_000, 2_000]);
});

test("an execution plan's legs are run, skip or unknown, and an unreadable plan is not an empty one", () => {
  const properties = { faultUrn: "f", targetResources: [{ fullyQualifiedIdentifier: "/A" }] };
  const actions = {
    a: { properties },
    b: { skip: "True", properties },
    c: { skip: "maybe", properties },
    d: { properties: { ...properties, targetResources: "%%{x}%%" } },
  };
  expect(readLegs(JSON.stringify({ actions })).map(({ state }) => state)).toEqual([
    "run",
    "skip",
    "unknown",
    "unknown",
  ]);
  expect([null, "", "{}", '{"actions":[]}'].map(readLegs)).toEqual(Array(4).fill(null));
});

describe("signals", () => {
  const minute = Math.floor(Date.now() / 6e4) * 6e4;
  const period = { from: minute - 150_000, to: minute + 600_000 };
  const stamp = (minutes) => new Date(minute + minutes * 6e4).toISOString();
  const metric = { metric: "Percentage CPU", resource: "/vm", aggregation: "Total" };
  const read = (source, body) => {
    const { arm, sent } = scripted({ body });
    return readSignal(arm, "rate", source, period, 60_000).then((reading) => ({ ...reading, sent }));
  };

  test("a metric keeps zeros and gaps apart, and drops steps outside the period or still filling", async () => {
    const data = [
      { timeStamp: stamp(-4), total: 9 },
      { timeStamp: stamp(-3), total: 0 },
      { timeStamp: stamp(-2) },
      { timeStamp: stamp(5), total: 1 },
    ];
    const { points, sent } = await read(metric, {
      interval: "PT1M",
      value: [{ name: { value: "percentage cpu" }, timeseries: [{ data }] }],
    });
    expect(points.map(([, value]) => value)).toEqual([0, null]);
    expect(sent[0].url).toContain("metricnames=Percentage%20CPU");
  });

  test("a metric's own error and partial rows are failures, and not data", async () => {
    expect(
      (await read(metric, { value: [{ name: { value: metric.metric }, errorCode: "Throttled" }] })).error,
    ).toContain("Throttled");
    const tables = [{ columns: [{ name: "rate", type: "real" }], rows: [[100]] }];
    expect(await read({ logs: "w", query: "T" }, { tables, error: { code: "PartialError" } })).toMatchObject({
      points: [],
      error: expect.stringContaining("incomplete"),
    });
  });

  test("log rows are a series by their time column, with the query's own step", async () => {
    const columns = [
      { name: "TimeGenerated", type: "datetime" },
      { name: "Rate", type: "real" },
    ];
    const rows = [
      [stamp(-1), "NaN"],
      [stamp(-2), 99.5],
    ];
    const { points, step_ms } = await read(
      { logs: "w", query: "T | summarize Rate = avg(x) by bin(TimeGenerated, 1m)" },
      { tables: [{ columns, rows }] },
    );
    expect([points.map(([, value]) => value), step_ms]).toEqual([[99.5, null], 60_000]);
  });
});
