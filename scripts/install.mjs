// Makes a fresh clone ready: installs the locked packages when they are missing or stale, and builds.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm has installed them before it prepares a package, except in a global install from a git URL.
const needed =
  process.env.npm_lifecycle_event === "prepare"
    ? !existsSync("node_modules/esbuild")
    : modified("node_modules/.package-lock.json") < modified("package-lock.json");

if (needed) {
  console.error("Installing packages with npm ci");
  const here = "--global=false --location=project --prefix=.";
  execSync(`npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error`, { stdio: [0, 2, 2] });
}
await (await import("./build.mjs")).default();
