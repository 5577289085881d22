import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "dotenv";
import { messageOf, Refusal } from "../../../app/core/errors.ts";
import { looksSecret } from "../../jobs/secrets.ts";
import { expandAll } from "../../process/variables.ts";
import type { UndoContext } from "../engine.ts";

export interface Rerouting {
  /** Dotenv files, relative to the study. A later one wins. */
  files: readonly string[];
  /** For each variable, the `host:port` to put in its URL, or `http://host:port` where the proxy does the TLS. */
  reroute: Record<string, string>;
  /** What the study itself sets, which the files' references must see. */
  given?: Record<string, string>;
}

/** Scheme, login and the one host of a URL, by hand: `new URL` would re-encode the rest, and refuses `jdbc:`. */
const AUTHORITY =
  /^([a-z][\w+.:-]*:\/\/(?:[^:@/]*(?::(?!\d+[/?])(.*))?@)?)(?:\[[^\]]+\]|[^/?#;:,@]+)(?::\d+)?(?=$|[/?#;])/i;

const refuse = (message: string) => new Refusal({ stage: "start", type: "invalid-environment", message });

function readFile(folder: string, file: string): Record<string, string> {
  try {
    return parse(readFileSync(resolve(folder, file)));
  } catch (error) {
    throw refuse(`The env_file ${file} cannot be read (${messageOf(error)}). Create it, or take it out of the study.`);
  }
}

/** A service's variables from its dotenv files, with URLs pointed at proxies. Logins stay out of the study and the plan. */
export function reroutedEnv(
  { files, reroute, given }: Rerouting,
  context: Pick<UndoContext, "folder" | "env" | "conceal">,
): Record<string, string> {
  const written = Object.assign({}, ...files.map((file) => readFile(context.folder, file)));
  const env = expandAll(written, context.env, given);
  for (const [name, address] of Object.entries(reroute)) {
    const url = env[name] || context.env[name];
    if (!url) throw refuse(`${name} is rerouted but not set. Export it, or name a file that sets it in env_file.`);
    if (!AUTHORITY.test(url)) {
      throw refuse(`${name} is not a URL with one host, so it cannot be rerouted. Set it under env instead.`);
    }
    const [plain, place] = [address.startsWith("http://"), address.replace("http://", "")];
    env[name] = (plain ? url.replace(/^https:/i, "http:") : url).replace(AUTHORITY, (_, before) => before + place);
  }
  for (const [name, value] of Object.entries(env)) {
    const secret = AUTHORITY.exec(value)?.[2] ?? (looksSecret(name, value) && value);
    if (secret) context.conceal(secret);
  }
  return env;
}
