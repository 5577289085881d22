import { copyFileSync, existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import { allowedHosts } from "../../../app/core/kinds/agent/describe.ts";
import { matchesHost } from "../../../app/core/kinds/agent/faults.ts";
import type { AgentSpec } from "../../../app/core/kinds/agent/schema.ts";
import { packageFile } from "../../paths.ts";
import { locate } from "../../sandbox/programs.ts";
import { isSystem, isWithin, type Mount } from "../../sandbox/view.ts";
import type { Authority } from "./egress/authority.ts";
import { ENDPOINT, INSIDE } from "./layout.ts";
import { invocationsIn } from "./tools/shell.ts";

const CA_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  // A certificate file in their own settings would otherwise win.
  "npm_config_cafile",
  "PIP_CERT",
];

export function writeFiles(folder: string, files: Record<string, string>, mode = 0o644): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode });
  }
}

/** Lays out what every sandbox of a run gets, read-only. */
export function makeKit(folder: string, authority: Authority | null): Mount[] {
  const script = (verb: string) => `#!/bin/sh\nNODE_EXTRA_CA_CERTS= exec node ${INSIDE.kit}/inside.mjs ${verb} "$@"\n`;
  writeFiles(folder, { "bin/shakedown-gate": script("gate"), "bin/shakedown-mcp": script("mcp") }, 0o755);
  for (const file of ["inside.mjs", "opencode-plugin.mjs"])
    copyFileSync(packageFile(`dist/${file}`), join(folder, file));
  const kit: Mount = { access: "read", at: INSIDE.kit, from: folder };
  if (!authority) return [kit];
  writeFiles(folder, {
    "ca.pem": `${[authority.certificate, ...rootCertificates].join("\n")}\n`,
    "own-ca.pem": `${authority.certificate}\n`,
    "resolv.conf": `nameserver ${INSIDE.gateway}\n`,
  });
  return [kit];
}

/** What points a program at the egress proxy. */
export function networkEnv(spec: AgentSpec): Record<string, string> {
  const hosts = allowedHosts(spec);
  // The sandbox's loopback is its own, unless the study names the host's.
  const own = ["localhost", "127.0.0.1"].filter(
    (name) => !hosts.some((host) => !host.startsWith("*") && matchesHost(host, name)),
  );
  const proxies = Object.entries({ HTTP_PROXY: ENDPOINT, HTTPS_PROXY: ENDPOINT, NO_PROXY: own.join(",") });
  // Node adds its file to the usual roots, and reads it at every start.
  const trusted = CA_VARIABLES.map((name) => [name, `${INSIDE.kit}/${name.startsWith("NODE") ? "own-ca" : "ca"}.pem`]);
  return Object.fromEntries([
    ...proxies,
    ...proxies.map(([name, value]) => [name.toLowerCase(), value]),
    ...(hosts.length > 0 ? trusted : []),
  ]);
}

/**
 * Agents are often installed in the user's home, which a sandbox does not see. This shows it the programs that the
 * study's commands name, each with the packages, virtual environment or version manager that it belongs to.
 */
export function lendPrograms(commands: readonly string[], kit: string, checkout: string): Mount[] {
  const shown = (path: string) => isSystem(path) && !isWithin(path, checkout);
  const names = new Set(commands.flatMap((command) => invocationsIn(command, "/").map(({ path }) => path)));
  return [...names].flatMap((name): Mount[] => {
    const found = /^[\w.+-]+$/.test(name) ? locate(name) : undefined;
    const real = found && realpathSync(found);
    if (!found || !real || real === process.execPath || (shown(found) && shown(real))) return [];
    symlinkSync(real, join(kit, "bin", name));
    return shown(real) ? [] : [{ access: "read", at: installationOf(real) }];
  });
}

function installationOf(program: string): string {
  const root = dirname(dirname(program));
  const managed = basename(dirname(program)) === "shims" || existsSync(join(root, "pyvenv.cfg"));
  return /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? (managed && !isWithin(homedir(), root) ? root : program);
}
