import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { Fault } from "../../app/core/kinds/agent/faults.ts";
import { COMMANDS, COMMON_OPTIONS } from "../../runner-agent/cli/catalog/index.ts";
import { studyFile, test as withAzure } from "../azure/study.ts";
import { project, ROOT } from "../support/cli.ts";
import { has } from "../support/programs.ts";
import { shellIn } from "../support/shell.ts";
import { commit } from "../support/team.ts";
import { freePort } from "../support/wait.ts";

const SKILLS = join(ROOT, "skills");
const SHOP = join(ROOT, "test/skills/shop.mjs");
const PAGES = readdirSync(SKILLS, { recursive: true }).filter((file) => file.endsWith(".md"));
const read = (...path) => readFileSync(join(...path), "utf8");

describe.each(PAGES)("%s", (page) => {
  const text = read(SKILLS, page);
  const commands = [...text.replaceAll("\\\n", "").matchAll(/(?:^|`)shakedown ([^`\n]+)/gm)].map(([, line]) => line);

  test("its commands and options exist, and none of them approves", () => {
    for (const line of commands) {
      const command = COMMANDS.find(({ name }) => `${line} `.startsWith(`${name} `));
      expect(command, line).toBeDefined();
      const known = [...(command.options ?? []), ...COMMON_OPTIONS].map(({ flags }) => flags.split(" ")[0]);
      expect(known).toEqual(expect.arrayContaining(line.match(/--[\w-]+/g) ?? []));
    }
    expect(text).not.toMatch(/shakedown approve|--consent/);
  });

  test("its links lead somewhere", () => {
    const targets = [...text.matchAll(/\]\(([^)]+)\)/g)].map(([, target]) => join(SKILLS, dirname(page), target));
    expect(targets.filter((target) => !existsSync(target))).toEqual([]);
  });
});

test.each(readdirSync(SKILLS))("%s has the front matter that agents need, and leaves approval to people", (name) => {
  const text = read(SKILLS, name, "SKILL.md");
  expect(parse(text.split("---")[1])).toEqual({ name, description: expect.stringMatching(/^.{40,1024}$/) });
  expect(text).toMatch(/Never approve a\s+study yourself/);
});

test("the agent skill names real faults", () => {
  const named = read(SKILLS, "shakedown-agent-study/SKILL.md").match(/(?<=`)(llm|tool|egress|inject|permission)\.\w+/g);
  expect(Fault.options.map(({ shape }) => shape.id.value)).toEqual(expect.arrayContaining(named));
});

async function shop(env = {}) {
  const port = await freePort();
  const child = spawn(process.execPath, [SHOP], { env: { PORT: port, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return { pid: child.pid, address: `127.0.0.1:${port}` };
}

const blocks = (text, language) =>
  [...text.matchAll(/^```(.+?)\n(.*?)^```/gms)].flatMap(([, info, script]) => (info === language ? script : []));

/** A project that holds the skill's assets. `follow` runs each `sh` block of a page. */
function withAssets(name, env = {}) {
  const place = project({ "server.mjs": read(SHOP) });
  cpSync(join(SKILLS, name, "assets"), place.dir, { recursive: true });
  const shell = shellIn(place, env);
  async function follow(page = "SKILL.md") {
    let printed = "";
    for (const script of blocks(read(SKILLS, name, page), "sh")) {
      const { code, stdout, stderr } = await shell(script);
      expect(code, script + stdout + stderr).toBe(0);
      printed += stdout;
    }
    return printed;
  }
  return { ...place, shell, follow, report: (file) => JSON.parse(read(place.dir, file)) };
}

const PASSED = { outcome: "passed", conclusive: true, cleanup: { status: "clean" } };

describe.runIf(has("python3"))("the experiment skill", () => {
  test("runs to a conclusive pass", async () => {
    const [service, worker] = [await shop(), await shop()];
    const env = { TARGET_URL: `http://${service.address}/products`, WORKER_PID: worker.pid };
    const { follow, report, dir } = withAssets("shakedown-experiment", env);
    expect(await follow()).toContain('"run-finished"');
    expect(report(`runs/${readdirSync(join(dir, "runs"))}/report.json`)).toMatchObject(PASSED);
    expect((await fetch(`http://${worker.address}`)).status).toBe(200);
  });

  test("its probes can fail", async () => {
    const { shell } = withAssets("shakedown-experiment", { URL: `http://127.0.0.1:${await freePort()}` });
    const calls = "latency_percentile_ms(u), error_ratio(u), round(burn_rate(u, 0.99))";
    const { stdout } = await shell(`python3 -c "from probes import *; u = '$URL'; print(${calls})"`);
    expect(stdout).toBe("2000 1.0 100\n");
  });
});

describe("the network skill", () => {
  test("its study runs to a conclusive pass", async () => {
    const { follow, report } = withAssets("shakedown-network-faults", { PRICING: (await shop()).address });
    await follow();
    expect(report("report.json")).toMatchObject(PASSED);
  });

  test.each([
    ["through the proxy", "PROXY", PASSED],
    ["round the proxy", "PRICING", { outcome: "not-exercised", conclusive: false }],
  ])("its experiment, with the service routed %s", async (_, route, expected) => {
    const env = { PRICING: (await shop()).address, PROXY: `127.0.0.1:${await freePort()}` };
    env.TARGET_URL = `http://${(await shop({ PRICING_URL: `http://${env[route]}` })).address}`;
    const { follow, report } = withAssets("shakedown-network-faults", env);
    const followed = follow("references/fault-control.md");
    await (expected === PASSED ? followed : expect(followed).rejects.toThrow("expected 2"));
    expect(report("experiment-report.json")).toMatchObject(expected);
  });
});

test.runIf(has("git"))("the agent skill's study passes its gates", async () => {
  const { follow, dir } = withAssets("shakedown-agent-study");
  commit(dir);
  expect(await follow()).toContain("Dry run");
});

test("the Azure skill's study passes its gates offline", async () => {
  expect(await withAssets("shakedown-azure").follow()).toContain("inject microsoft-compute-shutdown into ws-payments");
});

withAzure(
  "the Azure skill's live commands work against the fake Azure, and inject only after a person's consent",
  async ({ setUp }) => {
    const { azure, estate, cli, scoped } = await setUp();
    cli.write("study.yaml", studyFile());
    const shell = shellIn(cli, azure.env);
    const [scoping, running] = blocks(read(SKILLS, "shakedown-azure/SKILL.md"), "sh live");
    expect(await shell(scoping)).toMatchObject({ code: 0, stdout: expect.stringContaining("ComputeZoneDown-1.1") });

    const { study_id, consent_phrase } = await scoped();
    const run = async () => JSON.parse((await shell(running.replace("STUDY", study_id))).stdout);
    expect(await run()).toMatchObject({ dry_run: true });
    expect(estate.runs).toEqual([]);
    await cli.agent(["approve", study_id, "--consent", consent_phrase]);
    expect(await run()).toMatchObject(PASSED);
  },
);
