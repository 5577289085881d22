import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { isRecord, parseDocument } from "../../../app/core/document.ts";
import { messageOf } from "../../../app/core/errors.ts";
import { expandAll } from "../../process/variables.ts";

/** In rising order of precedence. A production file is never read. */
const ENV_FILES = [".env", ".env.development", ".env.local", ".env.development.local"];
const ENV_TEMPLATES = [".env.example", ".env.sample", ".env.template"];
const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
const LOCK_FILES = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };

export interface Variable {
  name: string;
  value: string;
  /** The file that sets it. */
  from: string;
}

/** What a project's own files say, read but not yet interpreted. */
export interface Project {
  name: string;
  /** Those that the service will be given at run time. */
  envFiles: string[];
  variables: Variable[];
  compose: { file: string; services: Record<string, unknown> } | null;
  setup: string | null;
  command: string | null;
  /** A GET route seen in the entry file. */
  path: string | null;
  /** Files that could not be read. */
  notes: string[];
}

export const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

export function readProject(folder: string): Project {
  const notes: string[] = [];
  const has = (file: string) => statSync(join(folder, file), { throwIfNoEntry: false })?.isFile() ?? false;
  const text = (file: string) => (has(file) ? readFileSync(join(folder, file), "utf8") : "");
  const data = (file: string) => {
    try {
      return has(file) ? recordOf(parseDocument(text(file), { uniqueKeys: false }).value) : {};
    } catch (error) {
      notes.push(`${file} could not be read, and was skipped: ${messageOf(error).split("\n", 1)[0]}`);
      return {};
    }
  };

  const envFiles = ENV_FILES.filter(has);
  const written = (envFiles.length > 0 ? envFiles : ENV_TEMPLATES.filter(has)).flatMap((from) =>
    Object.entries(parseDotenv(text(from))).map(([name, value]) => ({ name, value, from })),
  );
  const filled = expandAll(Object.fromEntries(written.map(({ name, value }) => [name, value])));
  const variables = written.map(({ name, from }) => ({ name, value: filled[name] ?? "", from }));
  const composeFile = COMPOSE_FILES.find(has);
  const manifest = data("package.json");
  const scripts = recordOf(manifest.scripts);
  const runner = Object.entries(LOCK_FILES).find(([file]) => existsSync(join(folder, file)))?.[1] ?? "npm";
  const script = ["start", "serve", "dev"].find((name) => typeof scripts[name] === "string");
  const main = ["server.js", "server.mjs", manifest.main, "app.js", "index.js"].map(String).find(has);
  const command =
    (script && (script === "start" ? `${runner} start` : `${runner} run ${script}`)) ??
    /^web:\s*(\S.*?)\s*$/m.exec(text("Procfile"))?.[1] ??
    (main && /^[\w./-]+$/.test(main) ? `node ${main}` : null);
  const entry = /[\w./-]+\.(?:[cm]?[jt]s|py|rb)\b/.exec(String(script ? scripts[script] : command))?.[0];

  return {
    name: typeof manifest.name === "string" && manifest.name ? basename(manifest.name) : basename(folder),
    envFiles,
    variables,
    compose: composeFile ? { file: composeFile, services: recordOf(data(composeFile).services) } : null,
    setup: script && script !== "dev" && scripts.build ? `${runner} run build` : null,
    command,
    path: entry ? firstRoute(text(entry)) : null,
    notes,
  };
}

/** A health check rarely touches a dependency, and a route with a parameter needs a value. */
function firstRoute(source: string): string | null {
  const routes = [...source.matchAll(/\.(?:get|route)\(\s*["'](\/[\w/-]+)["']/g)].map(([, path = ""]) => path);
  return routes.find((path) => !/health|ready|live|ping|metrics|status|version|log(in|out)/i.test(path)) ?? null;
}
