// Runs the real agent programs against a mock model. They weigh over a gigabyte, so `npm test` leaves them out.
import { execFileSync, spawnSync } from "node:child_process";
import { delimiter, resolve } from "node:path";

const AGENTS = ["@openai/codex@0.177.4", "opencode-ai@1.19.5", "@anthropic-ai/claude-code@2.1.358"];
const folder = resolve(".cache/agents");

console.log(`Installing in ${folder}: ${AGENTS.join(", ")}`);
const quietly = ["--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
execFileSync("npm", ["install", "--prefix", folder, ...quietly, ...AGENTS], { stdio: "inherit" });

const env = { ...process.env, PATH: [resolve(folder, "node_modules/.bin"), process.env.PATH].join(delimiter) };
const args = ["run", "--config", "test/real-agents/vitest.config.ts", ...process.argv.slice(2)];
process.exit(spawnSync("vitest", args, { stdio: "inherit", env }).status ?? 1);
