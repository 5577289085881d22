// Reads the files that the flags name. Whatever in them may be secret stays there, behind a stand-in.
import { realpathSync } from "node:fs";
import { dirname, relative } from "node:path";
import { isRecord, type Path } from "../../../app/core/document.ts";
import { misspeltSections } from "../../../app/core/kinds/experiment/misspelt.ts";
import { isTyped } from "../../../app/core/kinds/experiment/spec.ts";
import { hideVaultCredentials, standIn, withStandIns } from "../../../app/core/kinds/experiment/stand-ins.ts";
import { mapValues, type Values } from "../../../app/core/kinds/experiment/values.ts";
import { looksSecret } from "../../jobs/secrets.ts";
import { listFlag } from "../../list-flag.ts";
import type { Gathered, GatherInput } from "../engine.ts";
import { badFile, readDotenv, readMap, readSettings, settingsPath } from "./settings.ts";

const SECRET_KEY = /token|secret|passw|credential|authorization|webhook|api[-_]?key/i;
const QUOTED_OR_COMMENTED = /^(["']).*\1$|\s#/;

const mapOf = (value: unknown): Values => (isRecord(value) ? value : {});

/** The variables that these lookups read, at any depth. */
function variablesIn(value: unknown): unknown[] {
  return isTyped(value, "env") ? [value.key] : Object.values(mapOf(value)).flatMap(variablesIn);
}

export async function gather({ document, path, flags, remote, say }: GatherInput): Promise<Gathered> {
  const folder = realpathSync(/^https?:/i.test(path) ? "." : dirname(path));
  const fromFolder = (file: string) => relative(folder, realpathSync(file));
  const [configuration, secrets, env]: [Values, Values, Values] = [{}, {}, {}];

  const file = mapOf(document.value);
  for (const { message } of misspeltSections(file)) say(`warning: ${message}`);
  const { vault_token, vault_role_secret } = mapOf(file.configuration);
  const hidden = variablesIn({ secrets: file.secrets, vault_token, vault_role_secret });
  const shown = variablesIn(file.configuration).filter((name) => !hidden.includes(name));
  for (const varFile of listFlag(flags.varFile)) {
    if (/\.(json|ya?ml)$/i.test(varFile)) {
      const content = await readMap(varFile);
      const [stray] = Object.keys(content);
      if (stray && !("configuration" in content || "secrets" in content)) {
        throw badFile(varFile, `"${stray}" would have no effect. Put it under "configuration" or "secrets".`);
      }
      Object.assign(configuration, hideVaultCredentials(mapOf(content.configuration), fromFolder(varFile)));
      Object.assign(secrets, withStandIns(mapOf(content.secrets), fromFolder(varFile), ["secrets"]));
    } else {
      const frozen = (value: string, name: string) =>
        shown.includes(name) && !looksSecret(name, value) ? value : standIn(fromFolder(varFile), [name]);
      const variables = await readDotenv(varFile);
      Object.assign(env, mapValues(variables, frozen));
      const kept = Object.entries(variables).flatMap(([name, value]) => (QUOTED_OR_COMMENTED.test(value) ? name : []));
      if (kept.length > 0)
        say(`warning: ${varFile}: quotes and "#" are part of a value, as in Chaos Toolkit. Check ${kept.join(", ")}.`);
    }
  }

  const controlsIn = (source: string, map: unknown, base: Path) =>
    Object.entries(mapOf(map)).map(([name, control]) => {
      const isSecret = (at: Path) => SECRET_KEY.test(String(at.at(-1))) && at.length > base.length + 3;
      return { ...mapOf(withStandIns(control, fromFolder(source), [...base, name], isSecret)), name };
    });
  const settingsFile = settingsPath(flags);
  const settings = await readSettings(flags);
  const controls = settingsFile ? controlsIn(settingsFile, settings.controls, ["controls"]) : [];
  for (const source of listFlag(flags.controlFile)) controls.push(...controlsIn(source, await readMap(source), []));

  const options = {
    hypothesis_strategy: flags.hypothesisStrategy,
    hypothesis_frequency: flags.hypothesisFrequency === undefined ? undefined : Number(flags.hypothesisFrequency),
    fail_fast: flags.failFast,
    rollback_strategy: flags.rollbackStrategy,
    dry: flags.dry,
    validation: flags.validation,
    configuration,
    secrets,
    env,
    controls,
    runtime: settings.runtime,
    workdir: remote ? fromFolder(".") : "",
    settings: remote || !settingsFile ? null : fromFolder(settingsFile),
  };
  return { options };
}
