import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Programs that Debian lacks are installed here, from conda-forge. */
export const TOOLS = fileURLToPath(new URL("../node_modules/.tools", import.meta.url));

/** The system programs that tests use: where each comes from, and what is skipped without it. */
export const PROGRAMS = {
  git: { debian: ["git"], suites: "sources, runners and agent studies" },
  python3: { debian: ["python3"], suites: "Python activities" },
  openssl: { debian: ["openssl"], suites: "TLS" },
  curl: { debian: ["curl"], suites: "agent egress" },
  strace: { debian: ["strace"], suites: "a slow disk" },
  "redis-server": { debian: ["redis-server"], suites: "the Redis example" },
  initdb: { debian: ["postgresql"], suites: "the PostgreSQL examples" },
  // Debian's package would start a server on every interface.
  prometheus: { conda: "prometheus", suites: "Prometheus signals" },
  bwrap: { debian: ["bubblewrap"], suites: "sandboxes, runners and agent studies" },
  podman: { debian: ["podman", "runc"], suites: "container sandboxes" },
  newuidmap: { debian: ["uidmap"], suites: "container sandboxes" },
  chromium: { debian: ["chromium"], suites: "the console in a browser" },
  uv: { conda: "uv", suites: "Python dependencies" },
  actionlint: { conda: "actionlint", suites: "the CI recipe" },
};

/** PATH, plus our own tools and the folders where Debian keeps PostgreSQL's server programs. */
export function searchPath() {
  const postgres = "/usr/lib/postgresql";
  const versions = existsSync(postgres) ? readdirSync(postgres).map((version) => join(postgres, version, "bin")) : [];
  return [process.env.PATH, ...versions, join(TOOLS, "bin")].join(delimiter);
}

export function findProgram(name) {
  return searchPath()
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}
