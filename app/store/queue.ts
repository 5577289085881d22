import { sql } from "drizzle-orm";
import { gateRefusal } from "../core/errors.ts";
import { loadKind } from "../core/kinds/index.ts";
import { PLAN_CONTRACT } from "../core/plan.ts";
import { LEASE_MS } from "../core/protocol.ts";
import { missingConsent, usableConsent } from "./consents.ts";
import { NOT_HALTED, refuseIfHalted } from "./halt.ts";
import { getRun } from "./runs.ts";
import type { RunRow, StudyRow } from "./schema.ts";
import { type Call, Denial, newId } from "./store.ts";
import { IF_CHANGED, write } from "./write.ts";

/** Queues a run, and spends one use of a consent on it. */
export async function queueRun(
  call: Call,
  study: StudyRow,
  { seed = crypto.getRandomValues(new Uint32Array(1))[0] ?? 0, standing = false } = {},
): Promise<RunRow> {
  const { db, local } = call;
  const { plan } = study;
  if (plan.contract !== PLAN_CONTRACT) {
    throw gateRefusal("olderContract", `Another version of Shakedown scoped ${study.id}. Scope its file again.`);
  }
  if (plan.source.type === "local" && !local) {
    throw new Denial(409, "local-study", `${study.id} was scoped locally. Scope its file again with --server.`);
  }
  const { sealsAfterRun } = await loadKind(study.kind);
  // A run that was refused, or stopped before its start, disturbed nothing and so seals nothing.
  const sealed = sql`exists (select 1 from runs where study_id = ${study.id} and ${sealsAfterRun ? 1 : 0}
    and (finished_at is null or (started_at is not null and outcome != 'error')))`;
  const [id, now] = [newId("run", call), Date.now()];
  const queued = await write(
    call,
    { action: "run.queued", subject: id, detail: { study_id: study.id } },
    db.run(sql`
      insert or ignore into runs
        (id, created_at, study_id, consent_id, kind, name, source, lock,
          runs_on, seed, requested_by, local, lease_until, head)
      select ${id}, ${now}, ${study.id}, consents.id, ${plan.kind}, ${plan.name}, ${JSON.stringify(plan.source)},
        ${plan.lock}, ${JSON.stringify(plan.runs_on)}, ${seed}, ${call.actor.name}, ${local ? 1 : 0},
        ${local ? now + LEASE_MS : null}, ${study.plan_hash}
      from consents where consents.id = ${usableConsent(call, study, { standing })} and ${NOT_HALTED} and not ${sealed}`),
    db.run(sql`
      update consents set used = used + 1 where ${IF_CHANGED} and id = (select consent_id from runs where id = ${id})`),
  );
  if (queued) {
    call.signals.notify("queue");
    return getRun(call, id);
  }
  await refuseIfHalted(call);
  if ((await db.all(sql`select 1 where ${sealed}`)).length > 0) {
    const message = `${study.id} has had its one run and is sealed. Scope its file again for another.`;
    throw gateRefusal("sealed", message, { study_id: study.id, kind: study.kind, plan_hash: study.plan_hash });
  }
  throw await missingConsent(call, study, { standing });
}
