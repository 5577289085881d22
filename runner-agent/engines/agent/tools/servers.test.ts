import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { project } from "../../../../test/support/cli.ts";
import { projectServers } from "./servers.ts";

test("a server in .mcp.json gets its variables and the workspace's path, and all else stays text", () => {
  const args = ["-c", 'printf "%s|" "$@" "$MODE"', "sh", "/src/shop", "/src/shop2", "${SET}/a", "$(id)", ""];
  const files = { command: "sh", args, env: { MODE: "${UNSET:-read only}" } };
  const { dir } = project({ ".mcp.json": { mcpServers: { files } } });
  const { command } = projectServers(dir, "/src/shop").files;
  const printed = execSync(command, { env: { PATH: process.env.PATH, SET: "x y" }, encoding: "utf8" });
  expect(printed).toBe("/workspace|/src/shop2|x y/a|$(id)||read only|");
});
