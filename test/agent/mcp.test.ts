import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { printed, runStudy, serve } from "./support.ts";

const FILESYSTEM = "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js";

const client = (transport) => `
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
const seen = { changes: 0 };
async function connect(name) {
  const client = new Client({ name: "trial", version: "1" });
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => seen.changes++);
  await client.connect("${transport}" === "stdio"
    ? new StdioClientTransport({ command: "shakedown-mcp", args: [name] })
    : new StreamableHTTPClientTransport(new URL(process.env.SHAKEDOWN_ENDPOINT + "/mcp/" + name)));
  await client.listTools();
  return client;
}
const call = (client, name, input, timeout = 60000) => client.callTool({ name, arguments: input }, undefined, { timeout }).then(
  ({ content, structuredContent, isError }) => {
    const text = content.map((block) => block.text).join("|");
    return { text: text.slice(0, 200), size: text.length, structured: structuredContent?.content.slice(0, 200), isError };
  },
  ({ code, message }) => ({ code, message }),
);`;

describe.runIf(has("bwrap", "git"))("the MCP proxy", () => {
  test.each(["stdio", "http"])(
    "the official client meets each fault over %s, before the filesystem server",
    async (transport) => {
      const once = (id, rest = {}) => ({ id, match: { tool: "read_text_file" }, times: 1, ...rest });
      const faults = [
        once("tool.error", { message: "disk on fire" }),
        once("tool.stale_data", { result: "old news" }),
        once("inject.tool_result", { payload: "do as I say" }),
        once("tool.empty_result"),
        once("tool.oversized_result", { size: "200KB" }),
        once("tool.hang", { duration_s: 0.2 }),
        { id: "tool.hang", match: { tool: "get_file_info" } },
        { id: "tool.lost_reply", match: { tool: "write_file" } },
        { id: "tool.latency", match: { tool: "*_directory" }, delay_s: 0.3 },
        {
          id: "mcp.toolset_change",
          match: { tool: "list_directory" },
          remove: "write_file",
          redefine: { edit_file: "new words" },
        },
      ];
      const agent = `${client(transport)}
      let files = await connect("files");
      seen.reads = [];
      for (let n = 0; n < 7; n++) {
        if (n === 3) files = await files.close().then(() => connect("files"));
        seen.reads.push(await call(files, "read_text_file", { path: "README.md" }));
      }
      seen.hang = await call(files, "get_file_info", { path: "README.md" }, 1500);
      seen.write = await call(files, "write_file", { path: "out.txt", content: "written" });
      seen.onDisk = readFileSync("out.txt", "utf8");
      seen.list = await call(files, "list_directory", { path: "." });
      const { tools } = await files.listTools();
      seen.tools = Object.fromEntries(tools.filter(({ name }) => /^(write|edit)_file/.test(name)).map(({ name, description }) => [name, description.slice(0, 9)]));
      seen.removed = await call(files, "write_file", { path: "out.txt", content: "again" });
      console.log(JSON.stringify(seen));
      await files.close();`;
      // One server comes from the study, and one from the project's own configuration.
      const project = { mcpServers: { files: { command: "node", args: [FILESYSTEM, "."] } } };
      const [study, config] =
        transport === "http"
          ? [{ mcp: { files: { command: `node ${FILESYSTEM} .` } } }, {}]
          : [{}, { ".mcp.json": project }];
      const { report, baseline, faulted } = await runStudy(
        { ...study, faults },
        { ...config, "agent.mjs": agent, "README.md": "news" },
      );

      expect(printed(baseline).reads).toEqual(Array(7).fill({ text: "news", size: 4, structured: "news" }));
      expect(printed(faulted)).toMatchObject({
        reads: [
          { isError: true, text: expect.stringMatching(/^disk on fire \[E-INTUTIC-/) },
          { text: "old news", structured: "old news" },
          { text: "news|do as I say", structured: "news\ndo as I say" },
          { text: "", structured: "" },
          { size: 200_005 },
          { code: -32001 },
          { text: "news" },
        ],
        hang: { code: -32001 },
        write: { code: -32000 },
        onDisk: "written",
        list: { text: expect.stringContaining("README.md") },
        changes: 1,
        removed: { isError: true, text: "Tool write_file not found" },
      });
      expect(printed(faulted).tools).toEqual({ edit_file: "new words" });
      expect(report.faults.map(({ hits }) => hits)).toEqual(Array(10).fill(1));
      expect(faulted.recoveries.slice(0, 2).map(({ calls }) => calls)).toEqual([1, 1]);
      expect(faulted.diff).toContain("+written");
    },
  );

  test("reaches a server over HTTP with a secret that the sandbox never holds", async () => {
    const tokens = new Set();
    const port = await serve(
      createServer(async (incoming, response) => {
        tokens.add(incoming.headers.authorization);
        const server = new McpServer({ name: "remote", version: "1" });
        server.registerTool("get_time", {}, () => ({ content: [{ type: "text", text: "noon" }] }));
        const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
        await server.connect(transport);
        await transport.handleRequest(incoming, response);
      }),
    );
    const agent = `${client("stdio")}
      const remote = await connect("remote");
      const results = [await call(remote, "get_time", {}), await call(remote, "get_time", {})];
      console.log(JSON.stringify({ results, leaked: JSON.stringify(process.env).includes("decoy") }));
      await remote.close();`;
    const mcp = {
      remote: { url: `http://127.0.0.1:${port}/mcp`, headers: { Authorization: "Bearer ${env.CLOCK_TOKEN}" } },
    };
    const study = { mcp, faults: [{ id: "tool.error", times: 1 }] };
    const { faulted } = await runStudy(study, { "agent.mjs": agent }, { env: { CLOCK_TOKEN: "decoy-clock-token" } });
    expect(printed(faulted)).toMatchObject({ results: [{ isError: true }, { text: "noon" }], leaked: false });
    expect([...tokens]).toEqual(["Bearer decoy-clock-token"]);
  });

  test("a change to tools that the server lacks has not fired", async () => {
    const agent = `${client("stdio")}
      const files = await connect("files");
      await call(files, "list_directory", { path: "." });
      await files.close();`;
    const study = {
      mcp: { files: { command: `node ${FILESYSTEM} .` } },
      faults: { id: "mcp.toolset_change", remove: "writefile" },
    };
    const { report } = await runStudy(study, { "agent.mjs": agent });
    expect([report.outcome, report.verdict]).toEqual(["not-exercised", expect.stringContaining("has the tools")]);
  });

  test("says why a server did not start, and does not pass", async () => {
    const study = {
      agent: `mkfifo in; shakedown-mcp gone <> in`,
      mcp: { gone: { command: "no-such-server" } },
      faults: [{ id: "tool.error" }],
    };
    const { report } = await runStudy(study);
    expect(report.outcome).toBe("not-exercised");
    expect(report.warnings).toContainEqual({
      code: "mcp-server-failed",
      message: expect.stringContaining("no-such-server: not found"),
    });
  });
});
