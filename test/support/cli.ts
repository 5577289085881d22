import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/shakedown.js");

/** Starts the built CLI. `done` gives `{code, stdout, stderr, json}`; `output` grows as it runs. */
export function launch(args, { cwd = ROOT, env = {}, input = "" } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("SHAKEDOWN_"));
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  child.stdin.on("error", () => {}).end(input);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const done = new Promise((resolve) => {
    child.on("close", (code) =>
      resolve({
        code,
        ...output,
        get json() {
          return JSON.parse(output.stdout);
        },
      }),
    );
  });
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return done;
  };
  return { child, output, done, stop };
}

/**
 * A folder of files with a Shakedown home of its own, for one test. Whatever it starts is stopped with the test.
 * A concurrent test passes its own `onTestFinished`.
 */
export function project(files = {}, env = {}, whenFinished = onTestFinished) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "shakedown-test-")));
  const [dir, home] = [join(base, "project"), join(base, "home")];
  const started = [];
  const write = (name, content) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(
      join(dir, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  };
  mkdirSync(dir);
  for (const [name, content] of Object.entries(files)) write(name, content);
  const start = (args, extra = {}) => {
    started.push(launch(args, { cwd: dir, env: { SHAKEDOWN_HOME: home, ...env, ...extra } }));
    return started.at(-1);
  };
  whenFinished(async () => {
    for (const each of started.reverse()) await each.stop();
    // A killed run's watchdog may still be writing here. Unlike this lists the folder again on each try.
    await rm(base, { recursive: true, force: true, maxRetries: 10 });
  });
  return {
    dir,
    home,
    write,
    start,
    run: (args, extra) => start(args, extra).done,
    /** Runs with `--output agent`. */
    agent: (args, extra) => start([...args, "--output", "agent"], extra).done,
  };
}
