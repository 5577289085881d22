import { describe, expect, test } from "vitest";
import { has } from "../support/programs.ts";
import { commit, team } from "../support/team.ts";
import { PROGRAMS, shopStudy } from "./shop.ts";

describe.runIf(has("bwrap", "git"))("on a team's runner", () => {
  async function runThere(changes) {
    const folder = await team({ ...PROGRAMS, "study.json": shopStudy(changes) });
    commit(folder.dir);
    await folder.runner();
    const { json: study } = await folder.agent(["scope", "study.json"], folder.env("author"));
    await folder.agent(["approve", study.study_id, "--consent", study.consent_phrase], folder.env("approver"));
    return folder.report(await folder.queue(study));
  }

  test("sandboxed services are paused, killed and reached through their proxy", async () => {
    const report = await runThere({
      env: { FLAWS: "fallback", TIMEOUT: 100 },
      shop: { command: "touch ${services.shop.folder}/mine && exec node shop.mjs" },
      faults: [
        { type: "reset", proxy: "store", min_hits: 1, for: "1s" },
        { type: "pause", service: "store", at: "1s", for: "1s" },
        { type: "kill", service: "store", at: "2s" },
      ],
      windows: { warmup: 0, baseline: "2s", inject: "3s", recovery: "4s" },
    });
    expect(report, report.verdict).toMatchObject({
      outcome: "passed",
      conclusive: true,
      warnings: [],
      cleanup: { status: "clean" },
    });
  });
});
