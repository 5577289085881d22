import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { findProgram, has } from "../support/programs.ts";
import { shop } from "./study.ts";

test.runIf(has("strace"))("the thread that runs the proxy and the load never waits for a commit", async () => {
  const { dir, home, run, lines } = shop();
  await run(["list"]);
  const trace = ["-f", "--seccomp-bpf", "-e", "trace=execve,fsync,fdatasync", "-o", "calls.txt"];
  const options = { cwd: dir, env: { PATH: process.env.PATH, SHAKEDOWN_HOME: home } };
  const command = [process.execPath, CLI, "run", "study.json", "--output", "agent"];
  const { stdout } = await promisify(execFile)(findProgram("strace"), [...trace, ...command], options).catch(
    (ended) => ended,
  );
  expect(JSON.parse(stdout).windows.baseline.requests).toBeGreaterThan(0);

  // Each line starts with its thread. The first SIGTERM stops the services.
  const calls = lines("calls.txt").map((line) => ({ line, thread: Number.parseInt(line, 10) }));
  const started = calls.findLastIndex(({ line }) => line.includes("shop.mjs"));
  const stopping = calls.findIndex(({ line }, index) => index > started && line.includes("SIGTERM"));
  const syncs = calls.slice(started, stopping).filter(({ line }) => / fsync\(/.test(line));
  expect(syncs.length).toBeGreaterThan(0);
  expect(syncs.filter(({ thread }) => thread === calls[0].thread)).toEqual([]);
});
