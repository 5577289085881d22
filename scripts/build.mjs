import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  minify: true,
  lineLimit: 500,
  logLevel: "warning",
  // A native addon, and a library that finds its own files at run time.
  external: ["libsql", "@azure/identity"],
};

/** Libraries that import all of zod would bring its messages in fifty languages. */
const englishOnly = {
  name: "english-only",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js"',
    })),
};

/** Large, and needed by few studies. Each is a file of its own, so that other commands do not read it. */
const APART = ["undici", "unbash", "@peculiar/x509", "@pydantic/genai-prices"];
const fileOf = (library) => library.replace(/.*\//, "");

const keepApart = {
  name: "keep-apart",
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^(${APART.join("|")})$`) }, ({ path }) => ({
      path: `./${fileOf(path)}.js`,
      external: true,
    })),
};

const libraries = () =>
  build({
    ...common,
    entryPoints: APART.map((name) => ({ in: name, out: fileOf(name) })),
    outdir: "dist",
    format: "cjs",
  });

/** The CLI as one function, which `launch.ts` compiles. A module in it runs only when a command imports it. */
async function program() {
  const { outputFiles } = await build({
    ...common,
    entryPoints: ["runner-agent/cli/main.ts"],
    format: "cjs",
    write: false,
    plugins: [englishOnly, keepApart],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__url" },
    banner: { js: '(function(require,__filename){"use strict";const __url=require("url").pathToFileURL(__filename);' },
    footer: { js: "})" },
  });
  // Pure ASCII loads without decoding.
  const text = outputFiles[0].text.replace(
    /[\x80-\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  writeFileSync(`${root}dist/program.js`, text);
  writeFileSync(`${root}dist/package.json`, '{ "type": "commonjs" }\n');
  const define = { BUILD: JSON.stringify(createHash("sha256").update(text).digest("hex")) };
  await build({ ...common, entryPoints: ["runner-agent/cli/launch.ts"], outfile: "dist/shakedown.js", define });
}

/** Each `*.entry.ts` is a program of its own, such as one that runs inside a sandbox. */
function standalone() {
  const entryPoints = readdirSync(`${root}runner-agent`, { recursive: true })
    .filter((file) => file.endsWith(".entry.ts"))
    .map((file) => ({ in: `runner-agent/${file}`, out: basename(file, ".entry.ts") }));
  // Bundled CommonJS libraries still call require() for Node's own modules.
  const js = 'import{createRequire as __require0}from"node:module";const require=__require0(import.meta.url);';
  return build({
    ...common,
    entryPoints,
    outdir: "dist",
    format: "esm",
    outExtension: { ".js": ".mjs" },
    banner: { js },
  });
}

export default async function bundle() {
  rmSync(`${root}dist`, { recursive: true, force: true });
  mkdirSync(`${root}dist`);
  await Promise.all([program(), libraries(), standalone()]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await bundle();
