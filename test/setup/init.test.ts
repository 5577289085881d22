import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { project, ROOT } from "../support/cli.ts";
import { findProgram, has } from "../support/programs.ts";
import { freePort, until } from "../support/wait.ts";

const manifest = { name: "@shop/checkout", scripts: { start: "node server.mjs" } };
const ours = (reference) => `\${${reference}}`;

async function init(files, args = []) {
  const place = project({ "package.json": manifest, ...files });
  const { code, json } = await place.agent(["init", ...args]);
  expect(code).toBe(0);
  const text = readFileSync(join(place.dir, json.file), "utf8");
  expect(await place.agent(["scope", json.file])).toMatchObject({ code: 0, stderr: "" });
  return { ...place, text, study: parse(text), notes: json.notes.join("\n") };
}

const DOTENV = `
PORT=3000
APP_URL=http://localhost:3000
DATABASE_URL="postgres://shop:decoy-one@localhost:5433/shop?application_name=decoy-two"
TEST_DATABASE_URL=postgres://localhost:5444/test
export REDIS_HOST=127.0.0.1 # the cache
REDIS_PASSWORD=decoy-three
PRICING_BASE_URL=http://localhost:9100/hooks/decoy-four
PAYMENTS_URL=https://payments.example.com/decoy-five
QUEUE_URL=rediss://queue.example.com
`;

test("each dependency in .env gets a proxy, and no secret is copied", async () => {
  const { text, study, notes } = await init({ ".env": DOTENV });
  expect(text).not.toContain("decoy");
  expect(study.name).toBe("checkout-slow-postgres");
  expect(study.proxies).toEqual({
    postgres: { upstream: "localhost:5433" },
    redis: { upstream: "127.0.0.1:6379" },
    pricing: { upstream: "localhost:9100", protocol: "http" },
    payments: { upstream: "https://payments.example.com:443", protocol: "http" },
  });
  expect(study.services.app).toEqual({
    command: "npm start",
    env_file: [".env"],
    reroute: { DATABASE_URL: "postgres", PRICING_BASE_URL: "pricing", PAYMENTS_URL: "payments" },
    env: { REDIS_HOST: ours("proxies.redis.host"), REDIS_PORT: ours("proxies.redis.port") },
  });
  expect(notes).toContain("QUEUE_URL uses TLS");

  const windows = (content) => `\uFEFF${content.trimStart().replaceAll("\n", "\r\n")}`;
  const saved = await init({ ".env": windows(DOTENV), "package.json": windows(JSON.stringify(manifest, null, 2)) });
  expect(saved.text).toBe(text);
});

test("a compose file's names become the ports that it publishes", async () => {
  const compose = `
services:
  web:
    build: .
    environment:
      - DATABASE_URL=mysql://shop:decoy@db/shop
      - CACHE_URL=redis://cache:6379/1
  db: { image: "library/mysql:8", ports: ["127.0.0.1:${ours("DB_PORT:-3307")}:3306/tcp"] }
  cache: { image: valkey/valkey, ports: [{ target: 6379, published: "6380" }] }
  search: { image: postgres:16-alpine }
  admin: { image: rediscommander/redis-commander }
`;
  const { text, study, notes } = await init({ "compose.yaml": compose, "pnpm-lock.yaml": "" });
  expect(text).not.toContain("decoy");
  expect(study.proxies).toEqual({
    postgres: { upstream: "localhost:5432" },
    mysql: { upstream: "localhost:3307" },
    redis: { upstream: "localhost:6380" },
  });
  expect(study.services.app).toEqual({
    command: "pnpm start",
    reroute: { DATABASE_URL: "mysql", POSTGRES_URL: "postgres" },
    env: { CACHE_URL: `redis://${ours("proxies.redis.address")}/1` },
  });
  expect(notes).toMatch(/Export DATABASE_URL[\s\S]*search does not publish port 5432/);
});

test("a host elsewhere is pointed out, and a production file is not read", async () => {
  const files = { ".env": "DB_CONNECTION=mysql\nDB_HOST=db.example.com", ".env.production": "REDIS_URL=redis://r" };
  const { study, notes } = await init(files);
  expect(study.proxies).toEqual({ mysql: { upstream: "db.example.com:3306" } });
  expect(notes).toContain("not production");
});

test("with little to go on it says what to fill in, and odd text stays text", async () => {
  const command = 'node "my app.js" # a: b';
  const files = { "package.json": { name: "x\nsetup: false" }, "compose.yml": "services: [" };
  const { study, notes } = await init(files, ["first study.yaml", "--command", command, "--path", "cart?a=1"]);
  expect(study.setup).toBeUndefined();
  expect(study.services.app.command).toBe(command);
  expect(study.load.url).toMatch(/}\/cart\?a=1$/);
  expect(notes).toMatch(/compose.yml could not be read[\s\S]*No dependency was found/);
});

test("it replaces a file only when forced", async () => {
  const { agent, dir } = project({ "study.yaml": "mine" });
  expect((await agent(["init"])).json.error.type).toBe("file-exists");
  expect(readFileSync(join(dir, "study.yaml"), "utf8")).toBe("mine");
  expect((await agent(["init", "--force"])).code).toBe(0);
});

describe.runIf(has("redis-server"))("on a real project", () => {
  const server = `
    import { createServer } from "node:http";
    import { createRequire } from "node:module";
    const redis = createRequire(${JSON.stringify(ROOT)})("redis").createClient({ url: process.env.REDIS_URL });
    await redis.connect();
    console.log(process.env.REDIS_URL);
    const routes = new Map();
    const app = { get: (path, handler) => routes.set(path, handler) };
    app.get("/health", () => "ok");
    app.get("/visits", () => redis.incr("visits"));
    createServer(async ({ url }, reply) => reply.end(String(await routes.get(url)()))).listen(process.env.PORT, "127.0.0.1");`;

  test("the study runs as it was written", async () => {
    const port = await freePort();
    const options = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", "decoy-password"];
    const redis = spawn(findProgram("redis-server"), options);
    onTestFinished(() => void redis.kill());
    let log = "";
    redis.stdout.on("data", (text) => {
      log += text;
    });
    await until(() => log.includes("Ready to accept"));

    const dotenv = `PORT=1\nREDIS_URL=redis://:decoy-password@localhost:${port}`;
    const { agent, dir } = await init({ ".env": dotenv, "server.mjs": server });
    const env = { npm_config_update_notifier: "false" };
    const { json, stdout, stderr } = await agent(["run", "study.yaml", "--events-file", "events"], env);
    expect(json).toMatchObject({ outcome: "passed", conclusive: true });
    expect(stdout + stderr + readFileSync(join(dir, "events"), "utf8")).not.toContain("decoy");
  });
});
