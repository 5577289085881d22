import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { host } from "../../app/api/host.ts";
import { openFile } from "../../app/store/file.ts";
import { migrate } from "../../app/store/migrate.ts";
import { chain, STARTED, steps, studyFile } from "../control/wire.ts";
import { project } from "../support/cli.ts";
import { ADMIN_TOKEN, roles } from "../support/team.ts";
import { visitor } from "./visitor.ts";

/** A server in this process, so that its queries can be seen. */
async function server() {
  const db = await openFile(`file:${join(project().dir, "server.db")}`);
  await migrate(db.$client);
  const hosted = host(db, { adminToken: ADMIN_TOKEN });
  vi.stubGlobal("fetch", (url, init) => hosted.fetch(new Request(url, init)));
  onTestFinished(async () => {
    vi.unstubAllGlobals();
    await hosted.drain();
    db.$client.close();
  });
  const as = await roles("http://localhost");
  return { ...steps({ as }), client: db.$client, viewer: await visitor("http://localhost", as.viewer.token) };
}

it("shows every name, result and live run at home, however many plans and runs came after", async () => {
  const s = await server();
  const [old, going] = [await s.passed(studyFile("old")), await s.running(studyFile("going"))];
  await s.scope(studyFile("old"));
  for (let count = 0; count < 201; count++) await s.cancel(await s.queued(studyFile("busy")));
  const home = await s.viewer.page("/");
  for (const { run_id } of [old, going]) expect(home).toContain(`/runs/${run_id}`);
  const { items, active } = await s.get("/overview");
  expect(items.map(({ name, history }) => `${name} ${history.length}`)).toEqual(["busy 14", "old 1", "going 0"]);
  expect(active.map(({ run_id }) => run_id)).toEqual([going.run_id]);
});

it("follows a run longer than one look can read, and reads no event twice", async () => {
  const s = await server();
  const job = await s.running();
  await s.send(job, chain(job, [STARTED]));
  const count = 125_000;
  await s.client.execute(`
    with recursive numbers (seq) as (select 2 union all select seq + 1 from numbers where seq < ${count})
    insert into events select '${job.run_id}', seq, json_object('seq', seq, 'at', 0,
      'type', iif(seq < ${count}, 'output', 'run.warning'), 'data', json_object('message', 'the very last')) from numbers`);
  await s.client.execute(`update runs set acknowledged = ${count}`);
  const look = () => s.viewer.page(`/runs/${job.run_id}`);
  expect(await look()).toContain("Catching up");
  const [one, other] = await Promise.all([look(), look()]);
  for (const page of [one, other]) expect(page.match(/<span>Warning: the very last/g)).toHaveLength(1);

  const execute = vi.spyOn(s.client, "execute");
  expect(await look()).toContain("the very last");
  expect(execute.mock.calls.filter(([{ sql }]) => sql.includes("from events"))).toEqual([]);
});
