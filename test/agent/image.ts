import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../scripts/programs.mjs";

export const IMAGE = "localhost/shakedown-test";

/** Imports an image of this machine's Node and shell into a Podman store of its own. Gives the environment that selects it. */
export function importImage(folder) {
  mkdirSync(folder, { recursive: true });
  const env = {
    CONTAINERS_CONF: join(folder, "containers.conf"),
    CONTAINERS_STORAGE_CONF: join(folder, "storage.conf"),
  };
  writeFileSync(env.CONTAINERS_CONF, '[engine]\nruntime = "runc"\n');
  const storage = `[storage]\ndriver = "overlay"\ngraphroot = "${folder}/graph"\nrunroot = "${folder}/run"\n`;
  // Podman otherwise mounts its store over itself, and a killed one leaves that mount behind.
  writeFileSync(env.CONTAINERS_STORAGE_CONF, `${storage}[storage.options.overlay]\nskip_mount_home = "true"\n`);
  const node = realpathSync(process.execPath);
  const programs = {
    "/bin/sh": "/bin/sh",
    "/bin/sleep": findProgram("sleep"),
    // At its own path, since a build may look for its libraries beside it.
    [node]: node,
  };
  const libraries = execFileSync("ldd", Object.values(programs), { encoding: "utf8" }).match(/\/\S+(?= \()/g);
  const root = join(folder, "root");
  for (const [at, from] of [...Object.entries(programs), ...libraries.map((path) => [path, path])]) {
    execFileSync("install", ["-D", from, root + at]);
  }
  if (node !== "/bin/node") symlinkSync(node, join(root, "bin/node"));
  execFileSync("sh", ["-c", 'tar -C "$0" -c . | podman import -q - "$1"', root, IMAGE], {
    env: { ...process.env, ...env },
    stdio: "pipe",
  });
  return env;
}
