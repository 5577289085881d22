import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { host } from "../../app/api/host.ts";
import { openFile } from "../../app/store/file.ts";
import { migrate } from "../../app/store/migrate.ts";
import { project } from "../support/cli.ts";
import { ADMIN_TOKEN, roles } from "../support/team.ts";
import { steps } from "./wire.ts";

/** An index that holds only what is live, or a page taken from the newest end. */
const BOUNDED = { index: /INDEX (runs_open|runs_one_per_lock|runs_lost)/, page: /order by "\w+"."n" desc limit/ };

test("no everyday request reads through history", async () => {
  const db = await openFile(`file:${join(project().dir, "server.db")}`);
  await migrate(db.$client);
  const hosted = host(db, { adminToken: ADMIN_TOKEN });
  onTestFinished(() => hosted.drain().then(() => db.$client.close()));
  const as = await roles("http://localhost", (url, init) => hosted.fetch(new Request(url, init)));
  const [execute, batch] = ["execute", "batch"].map((method) => vi.spyOn(db.$client, method));

  const step = steps({ as });
  const job = await step.passed();
  await step.claim(job, { wait_ms: 1200 });
  await step.beat(await step.running());
  const [study, run, { name }] = [`/studies/${job.study_id}`, `/runs/${job.run_id}`, job.plan];
  const lists = ["/studies", "/overview", "/runs", "/halt", "/locks", "/runners", "/audit"];
  const filtered = [`/studies?name=${name}`, `/runs?name=${name}`, `/trend?name=${name}`, "/runs?status=running"];
  const single = [study, `${study}/report`, run, `${run}/events`, `${run}/bundle`];
  for (const path of [...lists, ...filtered, ...single]) await step.get(path);
  await as.viewer.put("/v1/halt", {}, { "idempotency-key": "once" });

  const scans = new Set();
  for (const { sql, args } of [...execute.mock.calls, ...batch.mock.calls].flat(2)) {
    for (const { detail } of (await db.$client.execute({ sql: `explain query plan ${sql}`, args })).rows) {
      const grows = /^SCAN (runs|queued|other|studies|consents|events|reports|audit|tokens|deliveries)\b/.test(detail);
      if (grows && !BOUNDED.index.test(detail) && !BOUNDED.page.test(sql)) scans.add(`${detail} in ${sql}`);
    }
  }
  expect([...scans]).toEqual([]);
});
