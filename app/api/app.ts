import { Denial } from "../store/store.ts";
import { idempotency, identify, limitSize, readAsJson } from "./admit.ts";
import { claim } from "./jobs/claim.ts";
import { hold } from "./jobs/hold.ts";
import { record } from "./jobs/record.ts";
import { problemOf } from "./problem.ts";
import { router } from "./router.ts";
import { bundle } from "./runs/bundle.ts";
import { cancel } from "./runs/cancel.ts";
import { compare } from "./runs/compare.ts";
import { events } from "./runs/events.ts";
import { lateEvents } from "./runs/late-events.ts";
import { queue } from "./runs/queue.ts";
import { read as readRuns } from "./runs/read.ts";
import { report } from "./runs/report.ts";
import { consent } from "./studies/consent.ts";
import { create } from "./studies/create.ts";
import { overview } from "./studies/overview.ts";
import { read as readStudies } from "./studies/read.ts";
import { audit } from "./team/audit.ts";
import { halt } from "./team/halt.ts";
import { locks } from "./team/locks.ts";
import { prune } from "./team/prune.ts";
import { runners } from "./team/runners.ts";
import { schedules } from "./team/schedules.ts";
import { tokens } from "./team/tokens.ts";
import { webhooks } from "./team/webhooks.ts";

const base = router();
base.use("/v1/*", identify);
base.on(["POST", "PUT", "DELETE"], "/v1/*", limitSize, idempotency);
base.on(["POST", "PUT"], "/v1/*", readAsJson);
base.onError((error, c) => problemOf(error, c.env.store.local));
base.notFound((c) => problemOf(new Denial(404, "no-route", `There is no ${c.req.method} ${c.req.path}. See /docs.`)));

export const api = base
  .route("/v1", create)
  .route("/v1", readStudies)
  .route("/v1", overview)
  .route("/v1", consent)
  .route("/v1", queue)
  .route("/v1", readRuns)
  .route("/v1", cancel)
  .route("/v1", events)
  .route("/v1", report)
  .route("/v1", claim)
  .route("/v1", hold)
  .route("/v1", record)
  .route("/v1", bundle)
  .route("/v1", lateEvents)
  .route("/v1", compare)
  .route("/v1", tokens)
  .route("/v1", halt)
  .route("/v1", audit)
  .route("/v1", runners)
  .route("/v1", locks)
  .route("/v1", schedules)
  .route("/v1", webhooks)
  .route("/v1", prune);

export type Api = typeof api;
