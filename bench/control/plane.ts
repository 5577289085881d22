import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Pool } from "undici";
import { openFile } from "../../app/store/file.ts";
import { steps } from "../../test/control/wire.ts";
import { launch } from "../../test/support/cli.ts";
import { ADMIN_TOKEN, roles, served } from "../../test/support/team.ts";

/** A light client, so that the server is what is measured. */
export function lightClient(url, token) {
  const pool = new Pool(url);
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  async function ask(path, body) {
    const reply = await pool.request({ path, method: body ? "POST" : "GET", headers, body });
    const text = await reply.body.text();
    if (reply.statusCode >= 300) throw new Error(text);
    return text;
  }
  return { ask, close: () => pool.destroy() };
}

/** `shakedown serve` on a file of its own, for as long as `use` takes. */
export async function withPlane(use) {
  const folder = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
  const database = join(folder, "server.db");
  const args = ["serve", "--port", "0", "--database", database, "--rate-limit", "1000000"];
  const server = launch(args, { env: { SHAKEDOWN_ADMIN_TOKEN: ADMIN_TOKEN } });
  const url = await served(server);
  const as = await roles(url);
  const { $client } = await openFile(`file:${database}`);
  const [viewer, runner] = [lightClient(url, as.viewer.token), lightClient(url, as.runner.token)];
  try {
    return await use({ ...steps({ as }), folder, database, pid: server.child.pid, client: $client, viewer, runner });
  } finally {
    await Promise.all([viewer.close(), runner.close(), server.stop()]);
    $client.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Copies one finished run, with its study, consent and report, until there are `count`, ten to a study. */
export async function multiply({ client, passed }, count) {
  await passed();
  async function copy(table, times, changed) {
    const columns = (await client.execute(`select * from ${table}`)).columns.filter((name) => name !== "n");
    await client.execute(`
      with recursive copies (i) as (select 0 union all select i + 1 from copies where i + 1 < ${times})
      insert into ${table} (${columns}) select ${columns.map((name) => changed[name] ?? name)}
      from copies, (select * from ${table} limit 1)`);
  }
  await copy("studies", count / 10, { id: "'st_' || i", name: "'name-' || (i % 100)" });
  await copy("consents", count / 10, { id: "'con_' || i", study_id: "'st_' || i" });
  await copy("runs", count, { id: "'run_' || i", study_id: "'st_' || (i / 10)", claim_id: "'claim-' || i" });
  await copy("reports", count, { run_id: "'run_' || i" });
  await client.execute("pragma wal_checkpoint(truncate)");
}
