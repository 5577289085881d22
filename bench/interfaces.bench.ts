// Each feature through each interface, at a usual size and at ten times it. The sizes are drawn anew for every run.
import { execFile } from "node:child_process";
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { stringify } from "yaml";
import { visitor } from "../test/console/visitor.ts";
import { launch } from "../test/support/cli.ts";
import { ADMIN_TOKEN, caller, served } from "../test/support/team.ts";
import { CLI, inScratch, race, row, SMOKE } from "./harness.ts";

const probe = (at) => ({
  type: "probe",
  name: `probe ${at}`,
  tolerance: 0,
  provider: { type: "process", path: "echo", arguments: [`line ${at}`] },
});
const experiment = (size) => ({
  title: `${size} probes`,
  description: "Nothing is disturbed.",
  "steady-state-hypothesis": { title: "Up", probes: Array.from({ length: size }, (_, at) => probe(at)) },
  method: [{ type: "action", name: "nothing", provider: { type: "process", path: "true" } }],
});

await inScratch(async (cwd) => {
  const env = { SHAKEDOWN_HOME: join(cwd, "home"), SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN };
  const options = { cwd, env: { PATH: process.env.PATH, ...env }, maxBuffer: 2 ** 28 };
  const cli = async (...args) => (await promisify(execFile)(process.execPath, [CLI, ...args], options)).stdout;

  async function prepare(size) {
    const [path, bundle, text] = [`${size}.yaml`, `${size}.json`, stringify(experiment(size))];
    writeFileSync(join(cwd, path), text);
    const { run_id, study_id } = JSON.parse(await cli("run", path, "--output", "agent"));
    writeFileSync(join(cwd, bundle), await cli("export", run_id));
    return { path, bundle, text, run_id, study_id };
  }
  const size = SMOKE ? 2 : randomInt(20, 40);
  const [usual, large] = [await prepare(size), await prepare(10 * size)];

  const server = launch(["serve", "--port", "0", "--rate-limit", "1000000"], { env });
  const url = await served(server);
  const [http, browser] = [caller(url, ADMIN_TOKEN), await visitor(url, ADMIN_TOKEN)];
  const mcp = new Client({ name: "bench", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
  const tool = (name, args) => mcp.callTool({ name, arguments: args });

  const FEATURES = {
    "CLI: validate": ({ path }) => cli("validate", path),
    "CLI: scope": ({ path }) => cli("scope", path),
    "CLI: run": ({ path }) => cli("run", path),
    "CLI: report as HTML": ({ run_id }) => cli("report", run_id, "--format", "html"),
    "CLI: export": ({ run_id }) => cli("export", run_id),
    "CLI: verify": ({ bundle }) => cli("verify", bundle),
    "CLI: compare bundles": ({ bundle }) => cli("compare", bundle, bundle),
    "HTTP: scope": ({ text }) => http.post("/v1/studies", text),
    "HTTP: report": ({ run_id }) => http.get(`/v1/runs/${run_id}/report`),
    "HTTP: bundle": ({ run_id }) => http.get(`/v1/runs/${run_id}/bundle`),
    "HTTP: compare": ({ run_id }) => http.get(`/v1/compare?a=${run_id}&b=${run_id}`),
    "MCP: validate": ({ text }) => tool("validate", { file: text }),
    "MCP: scope": ({ text }) => tool("scope", { file: text }),
    "MCP: report": ({ run_id }) => tool("report", { run_id }),
    "Console: plan": ({ study_id }) => browser.get(`/studies/${study_id}`),
    "Console: report": ({ run_id }) => browser.get(`/runs/${run_id}`),
  };
  try {
    for (const [name, use] of Object.entries(FEATURES)) {
      const timed = (input) => async () => {
        const reply = await use(input);
        if (reply.isError || reply.status >= 300) throw new Error(`${name} failed: ${JSON.stringify(reply)}`);
        if (reply instanceof Response) await reply.text();
      };
      const times = await race({ usual: timed(usual), large: timed(large) }, name.startsWith("CLI") ? 5 : 15);
      row({
        name: `${name}, ${10 * size} probes`,
        unit: "ms",
        ours: times.large,
        baseline: times.usual,
        against: `${size} probes`,
        atMost: 10,
      });
    }
  } finally {
    await mcp.close();
    await server.stop();
  }
});
