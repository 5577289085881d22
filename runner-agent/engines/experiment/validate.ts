import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ExperimentSpec } from "../../../app/core/kinds/experiment/spec.ts";
import { createFamily, newLineage } from "../../process/family.ts";
import { createRedactor } from "../../process/redactor.ts";
import { checkActivities, loadControls } from "./check.ts";
import { type Host, openScope } from "./scope.ts";
import { readConfiguration, readSecrets } from "./variables.ts";

/** Looks for the variables, programs and Python functions that the experiment needs, outside any run. */
export async function validateHere(spec: ExperimentSpec, folder: string): Promise<void> {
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
  const { signal } = new AbortController();
  let close = async () => {};
  try {
    const scope = await openScope(spec, host, process.cwd());
    close = () => scope.python.close();
    if (spec.python) await scope.python.start(signal);
    readConfiguration(scope);
    await readSecrets(scope);
    await checkActivities(scope, signal);
    await loadControls(scope, signal);
  } finally {
    await close();
    if (family.used()) await family.end(["work", "service"], "SIGTERM", 1_000);
    rmSync(scratch, { recursive: true, force: true });
  }
}
