import * as z from "zod";
import { GATE, messageOf, Refusal } from "./errors.ts";
import { firstBreak } from "./events.ts";
import { canonical } from "./hash.ts";
import type { Report } from "./kind.ts";
import { loadKind } from "./kinds/index.ts";
import { KIND_NAMES, type Plan, planHash, standingHash } from "./plan.ts";
import { WireEvent } from "./protocol.ts";
import { buildReport } from "./report.ts";

export const BUNDLE_SCHEMA = "shakedown/bundle/v1";

const Bundle = z.object({
  schema: z.literal(BUNDLE_SCHEMA),
  study_id: z.string(),
  run_id: z.string(),
  plan: z.looseObject({ kind: z.enum(KIND_NAMES) }),
  plan_hash: z.string(),
  consents: z.array(z.looseObject({ plan_hash: z.string() })),
  events: z.array(WireEvent.strict()),
  report: z.looseObject({}),
});

/** Recomputes a bundle's hash, chain and report. Throws a `Refusal` with exit code 12 on any difference. */
export async function verifyBundle(value: unknown): Promise<{ plan: Plan; report: Report; events: number }> {
  const differs = (type: string, message: string) =>
    new Refusal({ stage: "verify", type, message, exitCode: GATE.changed, fields: { valid: false } });
  const parsed = Bundle.safeParse(value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const cause = `${issue?.path.join(".")}: ${issue?.message}`;
    throw differs("not-a-bundle", `This is not a bundle as \`shakedown export\` writes it (${cause}).`);
  }
  const { study_id, run_id, plan_hash, consents, events, report: stated } = parsed.data;
  const plan = parsed.data.plan as unknown as Plan;
  if (planHash(plan) !== plan_hash) throw differs("plan-changed", "The plan does not match its hash.");
  if (consents.some((consent) => consent.plan_hash !== plan_hash && consent.plan_hash !== standingHash(plan))) {
    throw differs("consent-changed", "A consent names another plan.");
  }
  const broken = firstBreak(plan_hash, events);
  if (broken !== null) throw differs("chain-broken", `Event ${broken} does not follow from those before it.`);

  const kind = await loadKind(plan.kind);
  let report: Report & Record<string, unknown>;
  try {
    report = buildReport(kind, plan, { study_id, run_id, plan_hash }, events);
  } catch (error) {
    throw differs("report-changed", `No report follows from this plan and its events: ${messageOf(error)}`);
  }
  const changed = Object.keys({ ...report, ...stated }).filter(
    (key) => canonical(report[key]) !== canonical(stated[key]),
  );
  if (changed.length > 0) {
    throw differs(
      "report-changed",
      `The report does not follow from the events. It differs in: ${changed.join(", ")}.`,
    );
  }
  return { plan, report, events: events.length };
}
