import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isRecord } from "../../../app/core/document.ts";
import type { ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import { hideVaultCredentials, withStandIns } from "../../../app/core/kinds/experiment/stand-ins.ts";
import type { Values } from "../../../app/core/kinds/experiment/values.ts";
import { createFamily, newLineage } from "../../process/family.ts";
import { createRedactor } from "../../process/redactor.ts";
import type { ValidationNews } from "../engine.ts";
import { checkActivities, loadControls } from "./check.ts";
import { tell } from "./notify.ts";
import { Python } from "./python/client.ts";
import { type Host, openScope } from "./scope.ts";
import { readConfiguration, readSecrets } from "./variables.ts";

const { signal } = new AbortController();

/** Lends what a run would, and ends whatever was started with it. */
async function outsideRun(folder: string, work: (host: Host) => Promise<void>): Promise<void> {
  const env = process.env as Record<string, string>;
  const redactor = createRedactor();
  const family = createFamily({ lineage: newLineage(), folder, env, redactor, record: () => {} });
  const scratch = mkdtempSync(join(tmpdir(), "shakedown-"));
  const host: Host = {
    folder,
    root: folder,
    scratch,
    local: true,
    env,
    spawn: family.spawn,
    conceal: redactor.add,
    redact: redactor.redact,
    // The files that hold them were read a moment ago.
    secret: () => "",
    emit: () => {},
    allowTarget: () => {},
  };
  try {
    await work(host);
  } finally {
    if (family.started() > 0) await family.end(["work", "service"], "SIGTERM", 1_000);
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Looks for the variables, programs and Python functions that the experiment needs. */
export const validateHere = (spec: ExperimentSpec, folder: string) =>
  outsideRun(folder, async (host) => {
    const scope = await openScope(spec, host, process.cwd());
    try {
      if (spec.python) await scope.python.start(signal);
      readConfiguration(scope);
      await readSecrets(scope);
      await checkActivities(scope, signal);
      await loadControls(scope, signal);
    } finally {
      await scope.python.close();
    }
  });

/** Sends one of the `validate-*` notifications. The file may be invalid, so its secrets are hidden by their place. */
export const notifyOfValidation = (settings: Values, { document, stage, error, say }: ValidationNews) =>
  outsideRun(process.cwd(), async (host) => {
    const place = { host, cwd: host.folder, env: host.env, interrupt: () => {} };
    const python = new Python(null, place);
    const file = document.value as Values;
    const payload = {
      ...file,
      configuration: isRecord(file.configuration) ? hideVaultCredentials(file.configuration, "") : file.configuration,
      secrets: withStandIns(file.secrets, "", []),
    };
    try {
      const failures = await tell({ ...place, python, settings, signal }, `validate-${stage}`, payload, error);
      for (const failure of failures) say(`warning: ${failure}`);
    } finally {
      await python.close();
    }
  });
