import { conform } from "../../../app/core/conform.ts";
import { gateRefusal } from "../../../app/core/errors.ts";
import { hashOf } from "../../../app/core/hash.ts";
import type { Discovery } from "../../../app/core/kinds/azure/discovery.ts";
import { AzureFile, AzureOptions } from "../../../app/core/kinds/azure/file.ts";
import { readiness } from "../../../app/core/kinds/azure/readiness.ts";
import { type AzureSpec, buildSpec, pacing, readStudy } from "../../../app/core/kinds/azure/spec.ts";
import { workspaceId } from "../../../app/core/kinds/azure/targeting.ts";
import type { Frontend, Gathered, GatherInput } from "../engine.ts";
import { Arm } from "./arm.ts";
import { discover, listing } from "./discover.ts";
import { Unanswered } from "./exchange.ts";
import { newSession, withPausingHost } from "./host.ts";
import { heldBy, pausingLedger, settleAbandoned } from "./owed.ts";
import { prepare } from "./prepare.ts";
import { siteOf } from "./site.ts";
import { direct } from "./transport.ts";
import { Holdings } from "./undo.ts";

export const frontend: Frontend<AzureSpec> = {
  async gather(input) {
    const { document, flags, purpose, remote } = input;
    const options = AzureOptions.parse({ adapter: flags.adapter, phrases: [flags.consent ?? []].flat() });
    const lists = Boolean(flags.listActions || flags.listScenarios);
    if (purpose === "validate") return { options };
    if (flags.skipDiscovery) {
      if (!(lists || flags.createWorkspace || flags.refreshWorkspace)) return { options };
      throw gateRefusal(
        "discoveryUnavailable",
        "--skip-discovery contacts nothing, so it cannot list, create or refresh. Leave it out.",
      );
    }
    if (options.adapter === "external" && remote) {
      throw gateRefusal(
        "noAdapter",
        "A team's runner has no host to answer for it. Leave out --adapter external, or run without a server.",
      );
    }
    const file = conform(document, AzureFile);
    // What is wrong with the file alone is said without asking Azure.
    if (!lists && !ready(buildSpec(readStudy(document), options, null))) return { options };

    const site = siteOf(file.azure.cloud, { ...file.windows, ...pacing(file) });
    const { createWorkspace, refreshWorkspace, listActions, listScenarios } = flags;
    const asked = { file, site, createWorkspace, refreshWorkspace, listActions, listScenarios };
    const key = options.adapter === "external" ? hashOf(asked) : null;
    if (!lists) await settleAbandoned(site, workspaceId(file.azure, file.azure.workspace), key, input);
    if (!key) return gatherLive(new Arm(site, direct(site), input.signal), file, options, input, newSession());
    return withPausingHost(key, ({ transport, session }) => {
      const arm = new Arm(site, transport, input.signal);
      const ledger = pausingLedger(key, input.path);
      return gatherLive(arm, file, options, { ...input, ledger }, session).catch((error) => {
        const items = error instanceof Unanswered ? heldBy(key, arm) : [];
        if (items.length > 0) error.fields.cleanup = { status: "unknown", items };
        for (const { description, message } of items) input.say(`Azure may hold the ${description}. ${message}`);
        throw error;
      });
    });
  },
};

const ready = (spec: AzureSpec) => readiness(spec).every((gate) => gate.passed);

async function gatherLive(
  arm: Arm,
  file: AzureFile,
  options: AzureOptions,
  input: GatherInput,
  session: string,
): Promise<Gathered> {
  const { document, flags, say } = input;
  const wishes = {
    create: Boolean(flags.createWorkspace),
    refresh: Boolean(flags.refreshWorkspace),
    phrases: options.phrases,
    say,
  };
  const wanted = { actions: Boolean(flags.listActions), scenarios: Boolean(flags.listScenarios) };
  if (wanted.actions || wanted.scenarios) return { listing: await listing(arm, file.azure, wishes, wanted) };

  const study = readStudy(document);
  const discovery = await discover(arm, study, wishes);
  const spec = buildSpec(study, options, discovery);
  if (ready(spec)) discovery.preflight = await preflight(arm, spec, options, input, `preflight-${session}`);
  return { options, discovery };
}

/** Only Azure can say which legs would run on what, and only of a configuration that exists. */
async function preflight(
  arm: Arm,
  spec: AzureSpec,
  { phrases }: AzureOptions,
  input: GatherInput,
  name: string,
): Promise<Discovery["preflight"]> {
  const holdings = new Holdings(arm.site, input.ledger, `${spec.scenario.id}/configurations/${name}`);
  input.say(`Creating the configuration ${name} for Azure to plan. It is not executed, and is deleted again.`);
  const onGranted = () => input.say("Granted the roles, until scoping ends.");
  const planned = await prepare(arm, spec, holdings, { phrases, purpose: "scope", onGranted }).catch(async (error) => {
    if (!(error instanceof Unanswered)) await holdings.release(arm);
    throw error;
  });
  await holdings.release(arm);
  return planned;
}
