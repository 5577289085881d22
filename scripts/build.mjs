import { readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

const common = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifySyntax: true,
  minifyWhitespace: true,
  logLevel: "warning",
  // A native addon, and a library that finds its own files at run time.
  external: ["libsql", "@azure/identity"],
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: { js: 'import{createRequire as __require0}from"node:module";const require=__require0(import.meta.url);' },
};

/** Bundles the CLI, split so that a command loads only its own code, and each `*.entry.ts` as one standalone file. */
export default async function bundle() {
  rmSync(`${root}dist`, { recursive: true, force: true });
  const standalone = readdirSync(`${root}runner-agent`, { recursive: true })
    .filter((file) => file.endsWith(".entry.ts"))
    .map((file) => ({ in: `runner-agent/${file}`, out: basename(file, ".entry.ts") }));
  await Promise.all([
    build({ ...common, splitting: true, entryPoints: [{ in: "runner-agent/cli/main.ts", out: "shakedown" }] }),
    build({ ...common, entryPoints: standalone, outExtension: { ".js": ".mjs" } }),
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await bundle();
