import { Refusal } from "../../../app/core/errors.ts";
import type { Period, RunState } from "../../../app/core/kinds/azure/events.ts";
import { touchedBy } from "../../../app/core/kinds/azure/landing.ts";
import { same } from "../../../app/core/kinds/azure/resource-id.ts";
import type { AzureSpec } from "../../../app/core/kinds/azure/spec.ts";
import type { Arm } from "./arm.ts";
import { chaosUrl } from "./configuration.ts";
import { AzureError } from "./failure.ts";
import { identify } from "./runs.ts";
import { type Holdings, settle } from "./undo.ts";
import { type Context, watchRun, watchStopRule } from "./watch.ts";

/** Starts the fault, watches it, and has it lifted however that ends. Resolves to the time that it may have been on. */
export async function inject(arm: Arm, spec: AzureSpec, holdings: Holdings, context: Context): Promise<Period> {
  const { configuration } = holdings;
  const from = Date.now();
  holdings.setLive({ id: null });
  const entry = holdings.enter({ type: "run" });
  context.emit("azure.executing", { configuration });

  const window = new AbortController();
  const close = () => window.abort();
  context.signal.addEventListener("abort", close);
  const watching = arm.under(window.signal);
  const rules = Promise.all(spec.safety.stop_when.map((rule) => watchStopRule(watching, spec, rule, from, context)));
  // A rule that is no longer watched ends the fault; its error is thrown below.
  rules.catch(close);

  let final: RunState | null | undefined;
  let timer: NodeJS.Timeout | undefined;
  let cancelled = false;
  let lifted = false;
  try {
    const location = await execute(arm, configuration).catch((refusal) => {
      holdings.setLive(null);
      entry.discard();
      throw refusal;
    });
    timer = setTimeout(close, spec.windows.inject);
    // A run that is named in the reply is known at once, even if the window has closed meanwhile.
    const started = await identify(arm, configuration, location).catch((error) => {
      if (!context.signal.aborted) throw error;
    });
    if (started) {
      holdings.setLive({ id: started.run_id });
      context.emit("azure.started", started);
      final = await watchRun(watching, spec, configuration, started.run_id, context);
    }
    // What a discrete action does, such as a restart, goes on after its run has ended.
    const lingers = final && !spec.safety.reversible && same(final.status, "Succeeded") && touchedBy(final).length > 0;
    if (lingers) await watching.pause(undefined, spec.windows.inject).catch(() => {});
  } finally {
    clearTimeout(timer);
    close();
    context.signal.removeEventListener("abort", close);
    ({ ok: lifted } = await entry.play(async () => {
      if (final) return;
      final = await settle(arm.under(), holdings.debt({ type: "run" }));
      cancelled = !same(final?.status, "Succeeded");
      if (final) context.emit("azure.status", final);
    }));
    if (lifted) holdings.setLive(null);
  }
  await rules;
  if (!lifted) throw new Error("Azure's run could not be shown to have ended, so the fault may still be on.");
  // Azure's clock stamps the data, and may differ from ours.
  const period = { from: Math.min(from, final?.started_at ?? from), to: Math.max(Date.now(), final?.ended_at ?? 0) };
  context.emit("azure.lifted", { ...period, cancelled });
  return period;
}

/**
 * Sent once, and never cut short, since its answer names the run. Throws only if it certainly started nothing: after a
 * timeout or a 5xx the run may be there, and is looked for.
 */
async function execute(arm: Arm, configuration: string): Promise<string | undefined> {
  try {
    const { headers } = await arm
      .under()
      .send({ kind: "run.start", method: "POST", url: chaosUrl(arm, `${configuration}/execute`), once: true });
    return headers.location ?? headers["azure-asyncoperation"];
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (!(error instanceof AzureError) || error.status >= 500 || error.status < 400 || error.status === 408)
      return undefined;
    throw new Refusal({
      stage: "start",
      type: "execute-refused",
      message: `${error.message} Nothing was injected; repeat the command once that is mended.`,
    });
  }
}
