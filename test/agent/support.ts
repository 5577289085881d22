import { realpathSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { anthropic } from "../../runner-agent/engines/agent/model/anthropic.ts";
import { chat } from "../../runner-agent/engines/agent/model/chat.ts";
import { responses } from "../../runner-agent/engines/agent/model/responses.ts";
import { answerWith, nextTurn } from "../../runner-agent/engines/agent/model/upstream.ts";
import { project, ROOT } from "../support/cli.ts";
import { commit } from "../support/team.ts";
import { listen } from "../support/wait.ts";

export const PACKAGES = realpathSync(join(ROOT, "node_modules"));
export const KEYS = { ANTHROPIC_API_KEY: "decoy-anthropic-key-0123", OPENAI_API_KEY: "decoy-openai-key-4567" };
const PROTOCOLS = { messages: anthropic, completions: chat, responses };

/** Listens on loopback until the test ends, and gives its port. */
export function serve(server) {
  onTestFinished(() => server.close().closeAllConnections());
  return listen(server);
}

/** Stands in for both providers. `turns` is a script, or a function of the request that gives one. */
export async function mockModel(turns = [{ text: "one two three four five six" }], intercept = undefined) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const protocol = PROTOCOLS[incoming.url.split("?")[0].split("/").at(-1)];
    if (!protocol) return response.writeHead(404).end("{}");
    const body = await json(incoming);
    requests.push({ url: incoming.url, headers: incoming.headers, body });
    const draft = nextTurn(typeof turns === "function" ? turns(body) : turns, protocol, body);
    if (await intercept?.({ incoming, response, body, draft, protocol })) return;
    const answer = answerWith(protocol, body, draft);
    answer.body.pipe(response.writeHead(200, answer.headers));
  });
  const url = `http://127.0.0.1:${await serve(server)}`;
  return {
    requests,
    env: { ...KEYS, ANTHROPIC_AUTH_TOKEN: "", ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` },
  };
}

export const STUDY = {
  name: "trial",
  agent: "node agent.mjs",
  verify: "test -d .git",
  repeat: 1,
  faults: [{ id: "llm.rate_limit", retry_after_s: 0, times: 1 }],
  probes: [{ id: "task_success", weight: 1 }],
  abort: [{ cost_usd_above: 50 }, { wall_clock_s_above: 100 }],
};

/** A committed project with a study, in which this repository's packages can be imported. */
export function repository(study, files, model, env = {}) {
  const folder = project({ "study.yaml": { ...STUDY, ...study }, ...files }, { ...model.env, ...env });
  symlinkSync(PACKAGES, join(folder.dir, "node_modules"));
  commit(folder.dir);
  return folder;
}

/** Runs a study, and gives its report with the first baseline and faulted repetitions picked out. */
export async function runStudy(study, files = {}, { model = undefined, env = {}, args = [] } = {}) {
  const folder = repository(study, files, model ?? (await mockModel()), env);
  const { json: report, code } = await folder.agent(["run", "study.yaml", "--mount", PACKAGES, ...args]);
  const [baseline, faulted] = [1, 2].map((number) => report.repetitions?.find((each) => each.repetition === number));
  return { ...folder, report, code, baseline, faulted };
}

/** The JSON that a scripted agent printed last. */
export function printed(repetition) {
  if (!repetition?.stdout.trim()) throw new Error(`The agent printed nothing: ${repetition?.stderr}`);
  return JSON.parse(repetition.stdout.trim().split("\n").at(-1));
}
