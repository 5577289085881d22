import { describe, expect, test } from "vitest";
import { findProgram, has } from "../support/programs.ts";
import { study } from "./study.ts";

const ADDRESS = "${services.prometheus.address}";
const query = (text) => ({ prometheus: { url: `http://${ADDRESS}`, query: text }, timeout: "30s" });

/** A study in which a Prometheus scrapes an exporter through a proxy that fails. */
function watched(signals, steady_state) {
  const config = {
    global: { scrape_interval: "500ms" },
    scrape_configs: [{ job_name: "shop", static_configs: [{ targets: ["${proxies.metrics.address}"] }] }],
  };
  const folder = "${services.prometheus.folder}";
  return study(
    {
      services: {
        exporter: { command: "node exporter.cjs" },
        prometheus: {
          command: `echo "$CONFIG" > ${folder}/config.yml && exec "$PROGRAM" --config.file=${folder}/config.yml --storage.tsdb.path=${folder}/data --web.listen-address=${ADDRESS}`,
          env: { CONFIG: JSON.stringify(config), PROGRAM: findProgram("prometheus") },
          ready: { command: `curl -sf http://${ADDRESS}/api/v1/query?query=queue_depth | grep -q shop` },
          ready_timeout: "90s",
        },
      },
      proxies: { metrics: { upstream: "${services.exporter.address}", protocol: "http" } },
      load: undefined,
      signals,
      steady_state,
      interval: "250ms",
      faults: { proxy: "metrics", type: "error", min_hits: 1 },
      windows: { baseline: "500ms", inject: "4s", recovery: "6s" },
    },
    {
      files: {
        "exporter.cjs": `require("http").createServer((_, reply) => {
          reply.setHeader("content-type", "text/plain; version=0.0.4").end("queue_depth 7\\n");
        }).listen(process.env.PORT, "127.0.0.1");`,
      },
    },
  );
}

describe.runIf(has("prometheus", "curl"))("a real Prometheus", () => {
  test("shows a fault through vector and scalar queries", async () => {
    const signals = {
      up: query('avg_over_time(up{job="shop"}[2s])'),
      depth: query("scalar(max_over_time(queue_depth[1m]))"),
    };
    const { report } = await watched(signals, ["up > 0", "depth == 7"]);
    expect(report).toMatchObject({ outcome: "deviated", conclusive: true });
    expect(report.verdict).toContain("up > 0 broke: up reached 0");
    expect(report.windows.inject.signals.depth).toBe(7);
  });

  test("never gives a number for a query that has none", async () => {
    const causes = {
      absent: ["missing", /matches no series/],
      several: ['{job="shop"}', /gives \d+ series/],
      range: ["queue_depth[1m]", /gives a range/],
      nan: ["vector(0) / 0", /got "NaN"/],
      malformed: ["sum(", /HTTP 400.*unclosed left parenthesis/],
    };
    const signals = Object.fromEntries(Object.entries(causes).map(([name, [text]]) => [name, query(text)]));
    const { report } = await watched(
      signals,
      Object.keys(causes).map((name) => `${name} < 100`),
    );
    expect(report.outcome).toBe("probe-error");
    expect(report.windows.baseline.predicates.map(({ detail }) => detail)).toEqual(
      Object.values(causes).map(([, cause]) => expect.stringMatching(cause)),
    );
  });
});
