import { messageOf } from "../../../app/core/errors.ts";
import { isoDuration } from "../../../app/core/kinds/azure/duration.ts";
import type { Period, Reading } from "../../../app/core/kinds/azure/events.ts";
import { among, same } from "../../../app/core/kinds/azure/resource-id.ts";
import type { LogSource, MetricSource, SignalSource } from "../../../app/core/kinds/azure/signal.ts";
import { API_VERSIONS } from "../../../app/core/kinds/azure/spec.ts";
import { parseDuration } from "../../../app/core/units.ts";
import type { Arm } from "./arm.ts";
import { Logs, Metrics } from "./wire.ts";

const MINUTE = 60_000;
/** Keeps a reading well inside one event. */
const MOST_POINTS = 20_000;

type Series = Pick<Reading, "points" | "step_ms" | "clipped" | "unit">;

const timespan = ({ from, to }: Period) => `${new Date(from).toISOString()}/${new Date(to).toISOString()}`;
const inOrder = (points: Reading["points"]) => points.sort((a, b) => (a[0] ?? 0) - (b[0] ?? 0));

/** Never throws: a source that could not be asked gives a reading with an error, which is not the same as no data. */
export async function readSignal(
  arm: Arm,
  signal: string,
  source: SignalSource,
  period: Period,
  limitMs: number,
): Promise<Reading> {
  try {
    const series = await arm.within(limitMs, (limited) =>
      "logs" in source ? queryLogs(limited, signal, source, period) : queryMetric(limited, source, period),
    );
    if (series.points.length > MOST_POINTS)
      throw new Error(`it has over ${MOST_POINTS} points; summarise or filter it`);
    return { signal, ...period, ...series, error: null };
  } catch (error) {
    return { signal, ...period, points: [], step_ms: null, clipped: false, unit: null, error: messageOf(error) };
  }
}

async function queryMetric(
  arm: Arm,
  { metric, resource, aggregation, namespace, filter }: MetricSource,
  { from, to }: Period,
): Promise<Series> {
  const now = Date.now();
  const url = arm.url(`${resource}/providers/Microsoft.Insights/metrics`, API_VERSIONS.metrics, {
    metricnames: metric,
    aggregation,
    interval: "PT1M",
    // Whole minutes, so that a point means the same whichever window asks for it.
    timespan: timespan({ from: Math.floor(from / MINUTE) * MINUTE, to: Math.ceil(to / MINUTE) * MINUTE }),
    ...(namespace ? { metricnamespace: namespace } : {}),
    // Unasked, Azure keeps ten series of a split metric and drops the rest.
    ...(filter ? { $filter: filter, top: "1000" } : {}),
  });
  const reply = await arm.read("metrics.query", url, Metrics);
  const found = reply.value.find(({ name }) => same(name.value, metric));
  if (!found) throw new Error(`Azure returned no metric called ${metric}`);
  if (found.errorCode && !same(found.errorCode, "Success"))
    throw new Error(`${found.errorCode}: ${found.errorMessage ?? metric}`);
  const step = isoDuration(reply.interval ?? "") || MINUTE;
  const points = found.timeseries
    .flatMap(({ data }) => data)
    .flatMap((point): Reading["points"] => {
      const [at, value] = [Date.parse(point.timeStamp), point[aggregation.toLowerCase()]];
      // A step that is still filling would read as a dip in any total.
      return at + step > from && at < to && at + step <= now ? [[at, typeof value === "number" ? value : null]] : [];
    });
  return { points: inOrder(points), step_ms: step, clipped: false, unit: found.unit };
}

async function queryLogs(arm: Arm, signal: string, { logs, query }: LogSource, period: Period): Promise<Series> {
  const { tables, error } = await arm.read("logs.query", `${arm.site.logs}/v1/workspaces/${logs}/query`, Logs, {
    query,
    timespan: timespan(period),
  });
  if (error) throw new Error(`its rows are incomplete (${error.code}: ${error.message})`);
  const { columns = [], rows = [] } = tables[0] ?? {};
  const column = [signal, "value"]
    .map((wanted) => columns.findIndex(({ name }) => same(name, wanted)))
    .find((at) => at >= 0);
  if (column === undefined)
    throw new Error(
      `its query has no column "${signal}" or "value", only ${columns.map(({ name }) => name).join(", ")}`,
    );
  const time = columns.findIndex(({ type }) => same(type, "datetime"));
  // Wide numbers arrive as text, and so does NaN.
  const numeric = among(columns[column]?.type, ["int", "long", "real", "decimal", "bool"]);
  if (!numeric)
    throw new Error(`its column "${columns[column]?.name}" is of type ${columns[column]?.type}, and not a number`);
  const points = rows.map((row): Reading["points"][number] => {
    const value = row[column] === null || row[column] === "" ? Number.NaN : Number(row[column]);
    return [Date.parse(String(row[time])) || null, Number.isFinite(value) ? value : null];
  });
  const bin = [...query.matchAll(/\bbin\(\s*\w+\s*,\s*([\d.]+\s*[a-z]+)\s*\)/g)].at(-1)?.[1];
  return { points: inOrder(points), step_ms: time < 0 ? null : parseDuration(bin ?? ""), clipped: true, unit: null };
}
