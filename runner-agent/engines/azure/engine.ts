import { gateRefusal } from "../../../app/core/errors.ts";
import { baselineObjection } from "../../../app/core/kinds/azure/baseline.ts";
import type { Leg } from "../../../app/core/kinds/azure/discovery.ts";
import type { AzureEvents } from "../../../app/core/kinds/azure/events.ts";
import { differences, effectivePlanHash } from "../../../app/core/kinds/azure/legs.ts";
import { evidenceOf } from "../../../app/core/kinds/azure/mechanism.ts";
import { nameOf } from "../../../app/core/kinds/azure/resource-id.ts";
import { type AzureSpec, legsOf } from "../../../app/core/kinds/azure/spec.ts";
import type { Engine, UndoContext } from "../engine.ts";
import { Arm } from "./arm.ts";
import { readInHaste, readLeadIn, readSettled, readWindows, type WindowReading } from "./evidence.ts";
import { hasEnded, refusing } from "./failure.ts";
import { attendingHost, hostFor, newSession } from "./host.ts";
import { inject } from "./inject.ts";
import { prepare } from "./prepare.ts";
import { listRuns } from "./runs.ts";
import { type Site, siteOf } from "./site.ts";
import { direct } from "./transport.ts";
import { byHand, Debt, Holdings, settle } from "./undo.ts";
import type { Context } from "./watch.ts";
import { readWorkspace } from "./workspace.ts";

const PREFIX = "study-";

export const engine: Engine<AzureSpec, AzureEvents> = {
  async run(spec, context) {
    if (!spec.declared_vs_effective) {
      throw gateRefusal(
        "scopeUnverified",
        "This study was scoped without Azure, so nobody has seen what it would hit. Scope it again without --skip-discovery.",
      );
    }
    const external = spec.adapter === "external";
    if (external && !context.local)
      throw gateRefusal(
        "noAdapter",
        "This plan calls Azure through a host, and a team's runner has none. Scope it again without --adapter external.",
      );
    const site = { ...siteOf(spec.cloud, spec.windows), host: external ? hostFor(context.planHash) : null };
    const arm = connect(site, context, context.signal);
    const holdings = new Holdings(site, context.ledger, `${spec.scenario.id}/configurations/${PREFIX}${newSession()}`);
    try {
      await verify(arm, spec, holdings, context);
      await conduct(arm, spec, holdings, context);
    } finally {
      await holdings.release(arm);
    }
  },

  async undo(data, context) {
    const debt = Debt.parse(data);
    await settle(connect(debt.site, context), debt);
  },
};

/** Without a signal the client is for cleaning up, which neither stops nor pauses. */
function connect(site: Site, { emit }: UndoContext<AzureEvents>, signal?: AbortSignal): Arm {
  const transport = site.host ? attendingHost(site.host, signal !== undefined) : direct(site);
  return new Arm(site, transport, signal ?? new AbortController().signal, (call) => {
    try {
      emit("azure.call", call);
    } catch {
      // A full disk must not turn a cancel that was sent into one that failed.
    }
  });
}

const changed = (how: string) =>
  gateRefusal("scopeUnverified", `Azure is no longer as it was approved: ${how}. Scope the study again.`);
const unverified = (message: string) =>
  gateRefusal("scopeUnverified", `The workspace could not be checked. ${message}`);

/** Azure executes the plan of its latest validation, so that plan must be the one that was approved. */
async function verify(arm: Arm, spec: AzureSpec, holdings: Holdings, context: Context): Promise<void> {
  const workspace = await refusing(unverified, () => readWorkspace(arm, spec.workspace.id));
  if (!workspace) throw changed("the workspace is gone");
  for (const fact of ["scopes", "principals", "location"] as const) {
    if (String(workspace[fact]) !== String(spec.workspace.live?.[fact]))
      throw changed(`the workspace's ${fact} changed to ${workspace[fact]}`);
  }
  const check = (legs: Leg[]) => {
    if (effectivePlanHash(legs) !== spec.declared_vs_effective?.effective_plan_hash)
      throw changed(differences(legsOf(spec), legs).join("; "));
  };
  const onGranted = (grants: AzureEvents["azure.granted"]) => context.emit("azure.granted", grants);
  const { legs } = await prepare(arm, spec, holdings, { phrases: context.phrases, purpose: "run", check, onGranted });
  // The listing is also how a run that Azure does not name is found, so it has to work before there is one.
  const runs = await refusing(unverified, () => listRuns(arm, holdings.configuration));
  const active = runs.filter(({ properties }) => !hasEnded(properties.status));
  // A new study of the same file must not pile its fault on one that an earlier study could not end.
  const earlier = active.find(({ properties }) => properties.scenarioConfigurationName?.startsWith(PREFIX));
  if (earlier) {
    const cancel = byHand(arm, { ...holdings.debt({ type: "run" }), live: { id: earlier.name } });
    throw gateRefusal(
      "notReady",
      `Another study's run of this scenario is still active. Wait for it, or end it with: ${cancel}`,
    );
  }
  context.emit("azure.validated", {
    configuration: nameOf(holdings.configuration),
    effective_plan_hash: effectivePlanHash(legs),
    other_active_runs: active.map(({ name }) => name),
  });
}

async function conduct(arm: Arm, spec: AzureSpec, holdings: Holdings, context: Context): Promise<void> {
  const { windows } = spec;
  const report = (readings: WindowReading[]) => {
    for (const reading of readings) context.emit("azure.reading", reading);
  };
  const now = Date.now();
  const baseline = await readWindows(arm, spec, { baseline: { from: now - windows.baseline, to: now } });
  context.signal.throwIfAborted();
  report(baseline);
  if (baselineObjection(spec, evidenceOf(baseline))) return;

  const fault = await inject(arm, spec, holdings, context);
  await holdings.release(arm);
  const [half, end] = [Math.round(fault.to + windows.recovery / 2), fault.to + windows.recovery];
  const periods = { inject: fault, allowance: { from: fault.to, to: half }, recovery: { from: half, to: end } };
  if (!context.signal.aborted) {
    context.emit("azure.waiting", { reason: "for recovery", ms: windows.recovery });
    await arm.pause(undefined, end - Date.now()).catch(() => {});
  }
  if (!context.signal.aborted)
    context.emit("azure.waiting", { reason: "for Azure Monitor's late data", ms: windows.ingestion });
  const settled = await readSettled(arm, spec, periods, baseline);
  if (settled.length === 0) return report(await readInHaste(arm, spec, fault));
  report([...(await readLeadIn(arm, spec, baseline, fault)), ...settled]);
}
