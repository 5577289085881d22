// The test command: installs missing system programs where it can, then lints, checks types and runs every suite.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findProgram, PROGRAMS, searchPath, TOOLS } from "./programs.mjs";

const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
const run = (program, ...args) => spawnSync(program, args, { stdio: "inherit", env }).status === 0;
const missing = () => Object.entries(PROGRAMS).filter(([name]) => !findProgram(name));

const debian = missing().flatMap(([, program]) => program.debian ?? []);
const asRoot = process.getuid() === 0 ? [] : ["sudo", "-n"];
if (debian.length > 0 && findProgram("apt-get") && run(...asRoot, "true")) {
  console.log(`Installing with apt-get: ${debian.join(", ")}`);
  run(...asRoot, "apt-get", "update", "-qq");
  run(...asRoot, "apt-get", "install", "-y", "-qq", "--no-install-recommends", ...debian);
}

const conda = missing().flatMap(([, program]) => program.conda ?? []);
if (conda.length > 0 && findProgram("micromamba")) {
  console.log(`Installing from conda-forge: ${conda.join(", ")}`);
  run("micromamba", existsSync(TOOLS) ? "install" : "create", "-y", "-q", "-p", TOOLS, "-c", "conda-forge", ...conda);
}

for (const [name, program] of missing()) {
  const from = program.debian ? `apt-get install ${program.debian.join(" ")}` : `conda-forge's ${program.conda}`;
  console.log(`${name} is missing (${from}). Tests that cannot run: ${program.suites}.`);
}
if (process.env.CI && missing().length > 0) process.exit(1);

env.PATH = searchPath();
const passed = run("biome", "ci", "--colors=off", ".") && run("tsc") && run("vitest", "run", ...process.argv.slice(2));
process.exit(passed ? 0 : 1);
