import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inspect, liveProcesses } from "../../runner-agent/process/table.ts";
import { project } from "../support/cli.ts";
import { until } from "../support/wait.ts";
import { heldStudy, switchStudy, textOf } from "./switch.ts";

const services = { db: { command: "echo $$ > service.pid; exec sleep 600", ready: false } };

async function midFault(study = heldStudy({ services }), env = {}) {
  const here = project({ "study.json": study, "other/study.json": switchStudy() });
  const run = here.start(["run", "study.json"], env);
  await until(() => textOf(here, "fault") !== null);
  const [{ run_id }] = (await here.agent(["list", "--runs"])).json.items;
  const report = () =>
    until(async () => {
      const { code, json } = await here.agent(["report", run_id]);
      return code === 0 && json;
    });
  return { here, run, report, service: Number(textOf(here, "service.pid")) };
}

const watchdogOf = (run) =>
  [...liveProcesses()].find(
    ({ pid, parent, name }) =>
      parent === run.child.pid && name === "sh" && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("watchdog"),
  );

test("the watchdog of a killed runner undoes the fault while services are up, ends them, and reports", async () => {
  const undo = 'kill -0 "$(cat service.pid)" && rm fault && echo "$KEY $TARGET" | tee undone';
  const faults = [{ type: "command", run: "touch fault", undo }];
  const env = { KEY: "a-long-secret", TARGET: "staging" };
  const { here, run, report, service } = await midFault(heldStudy({ services, faults }), env);
  await run.stop("SIGKILL");

  const found = await report();
  expect(found).toMatchObject({ outcome: "aborted", cleanup: { status: "clean" }, error: { type: "runner-died" } });
  expect([textOf(here, "fault"), textOf(here, "undone"), inspect(service)]).toEqual([
    null,
    "a-long-secret staging\n",
    null,
  ]);
  expect((await here.run(["export", found.run_id])).stdout).toContain("*** staging");
  await until(() => readdirSync(join(here.home, "live")).length === 0);
});

test("when the watchdog dies too, the next run plays the ledger, in the dead run's environment", async () => {
  const faults = [
    { type: "command", run: "touch fault", undo: 'rm fault; echo "$TARGET $API_TOKEN $DB_PASSWORD" >> undone' },
  ];
  const { here, run, report, service } = await midFault(heldStudy({ services, faults }), {
    TARGET: "staging",
    API_TOKEN: "same-token",
    DB_PASSWORD: "staging-password",
  });
  const [custody] = readdirSync(join(here.home, "live"));
  expect(readFileSync(join(here.home, "live", custody, "ledger.ndjson"), "utf8")).not.toContain("staging-password");
  process.kill(watchdogOf(run).pid, "SIGKILL");
  await run.stop("SIGKILL");
  expect(textOf(here, "fault")).toBe("");

  const later = { TARGET: "production", API_TOKEN: "same-token", DB_PASSWORD: "production-password" };
  expect((await here.agent(["run", "other/study.json"], later)).code).toBe(0);
  expect([textOf(here, "fault"), textOf(here, "undone"), inspect(service)]).toEqual([
    null,
    "staging same-token \n",
    null,
  ]);
  expect((await report()).outcome).toBe("aborted");
});

test("a run that is killed while it plays another's ledger has a watchdog too", async () => {
  const undo = "test -e first || { echo $$ > first; exec sleep 600; }; rm fault";
  const { here, run, report } = await midFault(heldStudy({ faults: [{ type: "command", run: "touch fault", undo }] }));
  process.kill(watchdogOf(run).pid, "SIGKILL");
  await run.stop("SIGKILL");
  const rescuer = here.start(["run", "other/study.json"]);
  const hung = Number(await until(() => textOf(here, "first")));
  await rescuer.stop("SIGKILL");
  await until(() => inspect(hung) === null);
  expect([(await report()).cleanup.status, textOf(here, "fault")]).toEqual(["clean", null]);
});

test("a killed runner's finished undo keeps its daemon, and its unfinished one is ended", async () => {
  const faults = [
    { type: "command", run: "true", undo: "test -e hung || { echo $$ > hung; exec sleep 600; }" },
    { type: "command", run: "touch fault", for: "1s", undo: "sleep 600 >/dev/null 2>&1 & echo $! > daemon" },
  ];
  const { here, run, report } = await midFault(heldStudy({ faults }));
  const daemon = Number(await until(() => textOf(here, "daemon")));
  onTestFinished(() => inspect(daemon) && process.kill(daemon));
  const [custody] = readdirSync(join(here.home, "live"));
  await until(() => readFileSync(join(here.home, "live", custody, "ledger.ndjson"), "utf8").includes('"ok":true'));
  run.child.kill("SIGTERM");
  const hung = Number(await until(() => textOf(here, "hung")));
  await run.stop("SIGKILL");
  expect((await report()).cleanup.status).toBe("clean");
  expect([inspect(hung), inspect(daemon)?.name]).toEqual([null, "sleep"]);
});

test("another run leaves a live owner's ledger alone", async () => {
  const { here, run, report } = await midFault();
  here.write("other/study.json", switchStudy({ name: "other" }));
  expect((await here.agent(["run", "other/study.json"])).code).toBe(0);
  expect([textOf(here, "fault"), textOf(here, "undone")]).toEqual(["", null]);

  await run.stop("SIGHUP");
  expect((await report()).interrupted_by).toMatchObject({ kind: "signal", name: "SIGHUP" });
  expect(textOf(here, "undone")).toBe("undone\n");
});

test("neither Ctrl-Z nor a second signal keeps a fault from being undone", async () => {
  const undo = "touch undoing; while ! test -e go; do sleep 0.05; done; rm fault";
  const { here, run, report } = await midFault(heldStudy({ faults: [{ type: "command", run: "touch fault", undo }] }));
  run.child.kill("SIGTSTP");
  await until(() => run.output.stderr.includes("cannot be suspended"));
  run.child.kill("SIGINT");
  await until(() => textOf(here, "undoing") !== null);
  run.child.kill("SIGINT");
  await until(() => run.output.stderr.includes("Still stopping"));
  here.write("go", "");
  expect([(await run.done).code, (await report()).cleanup.status, textOf(here, "fault")]).toEqual([1, "clean", null]);
});
