import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shop, study } from "./study.ts";

const LEAK = `
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
const secrets = [process.env.DATABASE_URL, process.env.SIGNING, process.env.API_TOKEN, process.argv[2]];
writeFileSync("seen.json", JSON.stringify(secrets));
for (const secret of secrets) {
  console.log(encodeURIComponent(secret), JSON.stringify(secret));
  for (const half of [secret.slice(0, -5), secret.slice(-5)]) await sleep(20, process.stderr.write(half));
}
process.exit(1);`;

test("secrets reach the commands whole, and are absent from the plan, events, database and reports", async () => {
  const key = "-----BEGIN KEY-----\nline-one-Zq8xT\nline-two-Yw7vS\n-----END KEY-----";
  const hostile = `it's "$(touch ran)" \`touch ran\`; Kk4jH`;
  const env = {
    DATABASE_URL: "postgres://shop:pw-Xr5%2Fm@${proxies.store.address}/shop",
    SIGNING: "${env.SIGNING_PEM}",
    API_TOKEN: "literal-Pp3nB",
  };
  const load = {
    url: "http://${services.shop.address}/",
    rate: 100,
    timeout: "20s",
    headers: { Authorization: "Bearer header-Mm2cV" },
  };
  const folder = await study(
    { load, checks: { command: "node leak.mjs ${env.HOSTILE}", env } },
    { files: { "leak.mjs": LEAK }, env: { SIGNING_PEM: key, HOSTILE: hostile } },
  );
  const url = expect.stringMatching(/^postgres:\/\/shop:pw-Xr5%2Fm@127.0.0.1:\d+\/shop$/);
  expect(JSON.parse(folder.read("seen.json"))).toEqual([url, key, "literal-Pp3nB", hostile]);
  expect(readdirSync(folder.dir)).not.toContain("ran");
  expect(folder.report.checks[0].output).toContain("***");

  const stored = readdirSync(folder.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const printed = await Promise.all(
    [["export"], ["report", "--format", "html"]].map((args) => folder.run([...args, folder.report.run_id])),
  );
  const everything = [
    ...stored.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1")),
    ...printed.map(({ stdout }) => stdout),
    folder.read("events.ndjson"),
    folder.stderr,
  ].join("\n");
  expect(everything).toContain("postgres://shop:");
  for (const part of ["Xr5", "Zq8xT", "Yw7vS", "Pp3nB", "Mm2cV", "Kk4jH"])
    expect(everything.includes(`-${part}`) || everything.includes(` ${part}`), part).toBe(false);
});

test("a literal password of digits reaches the service as it was written", async () => {
  const folder = shop({ env: { DB_PASSWORD: "PIN" }, shop: { command: 'echo "$DB_PASSWORD" > given; exit 1' } });
  folder.write("study.json", folder.read("study.json").replace('"PIN"', "0042424242"));
  await folder.begin().done;
  expect(folder.read("given")).toBe("0042424242\n");
  expect(folder.read("events.ndjson")).not.toContain("42424242");
});
