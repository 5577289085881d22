import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { has } from "../support/programs.ts";
import { listen } from "../support/wait.ts";
import { action, experiment, lab, sh } from "./parts.ts";

test("upstream's global flags are taken before the command", async () => {
  const study = lab({}, { "demo/e.json": experiment({ method: [action("greet", sh("echo hello | tee here"))] }) });
  const flags = "--verbose --no-version-check --change-dir demo --log-file run --log-file-level info --log-format json";
  const { code, stderr } = await study.start([...flags.split(" "), "run", "e.json"], { HOME: study.dir }).done;
  expect(code).toBe(0);
  expect([study.has("demo/here"), study.has("demo/journal.json")]).toEqual([true, true]);
  const lines = stderr.trim().split("\n").map(JSON.parse);
  expect(lines).toContainEqual(expect.objectContaining({ levelname: "INFO", message: "Method: greet" }));
  expect(lines).toContainEqual(
    expect.objectContaining({ levelname: "DEBUG", message: expect.stringContaining("hello") }),
  );
  expect(study.read("run")).toMatch(/INFO\] Method: greet\n[\s\S]*INFO\] The steady state held before and after/);
  expect(study.read("run")).not.toContain("DEBUG");
});

test("outputs are logged without their secrets, and shown only when asked for", async () => {
  const study = lab({ secrets: { shop: { key: "hidden-word" } }, method: [action("tell", sh("echo is $key"))] });
  const { stderr } = await study.begin(["--log-file", "log"]).done;
  expect(stderr).not.toContain("gave");
  expect(study.read("log")).toMatch(/DEBUG\] +gave .*"stdout":"is /);
  expect(study.read("log")).not.toContain("hidden-word");
});

test.each(["--change-dir", "--log-file"])("%s in a missing folder is refused before anything runs", async (flag) => {
  const study = lab();
  const { json } = await study.begin([flag, "no/such"]).done;
  expect(json.error).toMatchObject({ stage: "usage", message: expect.stringContaining(flag) });
  expect(study.has("undone")).toBe(false);
});

test("validate tells the channels of the settings file, without secrets", async () => {
  const notices = [];
  const server = createServer(async (request, reply) => {
    notices.push(await new Response(request).json());
    reply.end();
  });
  onTestFinished(() => server.close().closeAllConnections());
  const notifications = [{ type: "http", url: `http://127.0.0.1:${await listen(server)}` }];
  const secrets = { shop: { key: "hidden-word" } };
  const study = lab({ secrets }, { "s.yaml": { notifications }, "bad.json": experiment({ secrets, title: "" }) });
  for (const args of [["e.json"], ["bad.json"], ["e.json", "--schema-only"]]) {
    await study.agent(["--settings", "s.yaml", "validate", ...args]);
  }
  expect(notices).toMatchObject([
    { name: "validate-started", phase: "validate", payload: { title: "An outage" } },
    { name: "validate-completed" },
    { name: "validate-started" },
    { name: "validate-failed", error: "title: it cannot be empty." },
  ]);
  expect(JSON.stringify(notices)).not.toContain("hidden-word");
});

test.runIf(has("python3"))("a plugin is told too, and one that is missing changes no result", async () => {
  const notifications = [
    { type: "plugin", module: "absent" },
    { type: "plugin", module: "mine", events: ["validate-completed"] },
  ];
  const plugin = 'def notify(channel, event): open("told", "a").write(event["name"])';
  const study = lab({}, { "s.yaml": { notifications }, "mine.py": plugin });
  const { json, stderr } = await study.agent(["validate", "e.json", "--settings", "s.yaml"]);
  expect(json.valid).toBe(true);
  expect(stderr).toContain("validate-started was not delivered");
  expect(study.read("told")).toBe("validate-completed");
});

test("validate points at a misspelt section, and at dotenv values that keep quotes or comments", async () => {
  const study = lab({ rollbacks: undefined, rollback: [] }, { ".env": 'A="hidden"\nB=2 # two\nC=a#b\n' });
  const { json, stderr } = await study.agent(["validate", "e.json", "--var-file", ".env"], { HOME: study.dir });
  expect(json.valid).toBe(true);
  expect(stderr).toContain('Did you mean "rollbacks"?');
  expect(stderr).toContain("Check A, B.");
  expect(stderr).not.toContain("hidden");
});
