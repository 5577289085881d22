import { randomUUID } from "node:crypto";
import * as z from "zod";
import { CONFIGURATION, planJson, SCENARIO } from "./configurations.ts";
import { LOGS } from "./estate.ts";
import { failure, NOT_FOUND, ok, page } from "./router.ts";
import { CHAOS } from "./workspaces.ts";

/** As the service writes them: seven fractional digits and an offset. */
const stamp = (at) => new Date(at).toISOString().replace("Z", "0000+00:00");

export const isActive = (run) => run.endsAt > Date.now();

function view(run) {
  const active = isActive(run);
  const status = active ? (run.cancelled ? "Canceling" : "Running") : run.cancelled ? "Canceled" : run.outcome;
  const [startTime, endTime] = [stamp(run.startedAt), active ? undefined : stamp(run.endsAt)];
  const summary = run.steps
    .filter(({ targets }) => targets.length > 0)
    .map(({ name, targets }) => ({
      actionUrn: name,
      state: status,
      startedAt: startTime,
      completedAt: endTime,
      resources: targets.map(({ id }) => ({ id })),
    }));
  const properties = {
    scenarioConfigurationName: run.configuration,
    status,
    startTime,
    endTime,
    scenarioRunJson: planJson(run.steps),
    scenarioRunSummary: summary,
  };
  return { name: run.id, properties: { ...properties, resources: run.discovered } };
}

export function runRoutes({ route, operation }, estate) {
  const visible = () => estate.runs.filter((run) => !run.hidden);
  route("POST", `${CONFIGURATION}/execute`, CHAOS, ({ url, name, refuse }) => {
    const { validation, steps } = estate.configurations.get(name) ?? {};
    if (validation?.status !== "Succeeded") return refuse(400, "a configuration was executed without having validated");
    const run = {
      id: randomUUID(),
      configuration: name,
      steps,
      outcome: "Succeeded",
      startedAt: Date.now(),
      endsAt: Date.now() + steps[0].ms,
    };
    estate.runs.push(Object.assign(run, { discovered: estate.resources.map(({ id }) => ({ id })) }));
    estate.onRun(run);
    if (estate.executeLocation === "operation")
      return operation(url, "location", { result: { name: randomUUID(), properties: { runId: run.id } } });
    return {
      status: 202,
      headers:
        estate.executeLocation === "run"
          ? { location: url.href.replace(/configurations\/.*\/execute/, `runs/${run.id}`) }
          : {},
    };
  });
  route("GET", `${SCENARIO}/runs`, CHAOS, ({ url }) => page(url, visible().map(view)));
  route("GET", `${SCENARIO}/runs/:id`, CHAOS, ({ id }) => {
    const run = visible().find((each) => each.id === id);
    return run ? { status: isActive(run) ? 202 : 200, body: view(run) } : NOT_FOUND;
  });
  route("POST", `${SCENARIO}/runs/:id/cancel`, CHAOS, ({ url, id }) => {
    const run = visible().find((each) => each.id === id);
    if (!run || !isActive(run)) return failure(409, "Conflict", "The run has finished.");
    Object.assign(run, { cancelled: true, endsAt: Math.min(run.endsAt, Date.now() + 100) });
    return { status: 202, headers: { location: url.href.replace("/cancel", "") } };
  });
}

export function monitorRoutes({ route }, estate) {
  // History goes back no further than any baseline here needs.
  const born = Math.floor(Date.now() / 1e3 - 10) * 1e3;
  const moment = (from, to) => ({
    at: from,
    on: estate.runs.some((run) => run.startedAt < to && run.endsAt > from),
    after: estate.runs.some((run) => run.endsAt <= from),
  });
  route("GET", "*resource/providers/Microsoft.Insights/metrics", "2024-02-01", ({ url, resource, refuse }) => {
    const { metricnames: name, aggregation, interval, timespan = "" } = Object.fromEntries(url.searchParams);
    const [from, to] = timespan.split("/").map(Date.parse);
    if (interval !== "PT1M" || !(from < to) || !/^(Average|Minimum|Maximum|Total|Count)$/.test(aggregation))
      return refuse(400, `a bad metrics query: ${url.search}`);
    if (!estate.resources.some(({ id }) => id.toLowerCase() === resource.toLowerCase())) return NOT_FOUND;
    if (!estate.metrics[name]) return failure(400, "BadRequest", `Failed to find metric configuration for ${name}.`);
    const data = [];
    for (let at = Math.max(from, born); at < Math.min(to, Date.now()); at += estate.stepMs) {
      const value =
        at + estate.stepMs + estate.lagMs <= Date.now() ? estate.metrics[name](moment(at, at + estate.stepMs)) : null;
      data.push({
        timeStamp: new Date(at).toISOString(),
        ...(value === null ? {} : { [aggregation.toLowerCase()]: value }),
      });
    }
    return ok({
      timespan,
      interval: `PT${estate.stepMs / 1e3}S`,
      value: [{ name: { value: name }, unit: "Count", errorCode: "Success", timeseries: [{ data }] }],
    });
  });
  const query = ({ body }) => {
    const [from, to] = body.timespan.split("/").map(Date.parse);
    const { error, ...table } = estate.logs({ query: body.query, ...moment(from, to) });
    return ok({ tables: [{ name: "PrimaryResult", ...table }], error });
  };
  route(
    "POST",
    `/v1/workspaces/${LOGS}/query`,
    null,
    query,
    z.strictObject({ query: z.string(), timespan: z.string() }),
  );
}
