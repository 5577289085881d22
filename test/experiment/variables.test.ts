import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../support/wait.ts";
import { action, codes, experiment, lab, sh } from "./parts.ts";

const echo = (...words) => action("echo", { type: "process", path: "echo", arguments: words });
const fromEnv = (key, more = {}) => ({ type: "env", key, ...more });
const printed = (study) => study.journal().run.map(({ output }) => output.stdout.trimEnd());

async function serve(handler) {
  const server = createServer(handler);
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${await listen(server)}`;
}

test("--var beats later files, which beat earlier ones, which beat the experiment", async () => {
  const configuration = {
    a: "file",
    b: "file",
    c: "file",
    d: fromEnv("UNSET_D"),
    e: fromEnv("E", { env_var_type: "bool" }),
  };
  const files = {
    "1.json": { configuration: { b: 1, c: 1, d: 1 } },
    "2.yaml": "configuration: { c: 2, d: 2 }",
    "vars.env": "\uFEFF# comment\r\nE=No\r\nINHERITED=by children\r\n",
  };
  const study = lab(
    { configuration, method: [echo("$a $b $c $d $e $$ $z"), action("env", sh("echo $INHERITED"))] },
    files,
  );
  const report = await study.go([
    "--var-file",
    "1.json",
    "--var-file",
    "2.yaml",
    "--var-file",
    "vars.env",
    "--var",
    "d:json=[null]",
    "--var",
    "z=1",
  ]);
  expect(printed(study)).toEqual(["file 1 2 [None] False $ $z", "by children"]);
  expect(report.limitations).toContainEqual({
    code: "override-ignored",
    message: expect.stringContaining("declare z"),
  });
  expect((await study.go()).error).toMatchObject({
    type: "InvalidExperiment",
    message: expect.stringContaining("UNSET_D"),
  });
});

test("dynamic configuration sees what comes before it, and a failure leaves its placeholder", async () => {
  const from = (script) => ({ type: "probe", name: "value", provider: sh(script) });
  const study = lab({
    configuration: { z: from("echo one"), a: from("echo $z two"), bad: from("exit 1") },
    method: [echo("$a ${bad}")],
  });
  expect(codes(await study.go())).toEqual(["configuration-unresolved"]);
  expect(printed(study)).toEqual(["one two ${bad}"]);
});

test("secrets reach activities from every source, and nothing that is stored or printed", async () => {
  const vault = await serve((request, reply) => {
    if (request.url === "/v1/auth/approle/login") return reply.end('{"auth": {"client_token": "hidden-login"}}');
    const allowed = request.headers["x-vault-token"] === "hidden-login" && request.url === "/v1/secret/data/app";
    reply.writeHead(allowed ? 200 : 403).end('{"data": {"data": {"key": "hidden-vault"}}}');
  });
  const study = lab(
    {
      configuration: { vault_addr: vault, vault_role_id: "role", vault_role_secret: "hidden-role" },
      secrets: {
        app: { a: "hidden-literal", b: fromEnv("B"), c: fromEnv("C"), d: { type: "vault", path: "app", key: "key" } },
        other: { e: "hidden-old" },
      },
      method: [action("use", sh("echo $a $b $c $d $e | tee seen"))],
    },
    { "vars.env": "C=hidden-dotenv", "vars.yaml": "secrets: { other: { e: hidden-varfile } }" },
    { B: "hidden-env" },
  );
  const { stdout, stderr } = await study.begin([
    "--var-file",
    "vars.env",
    "--var-file",
    "vars.yaml",
    "--events-file",
    "events.ndjson",
  ]).done;
  expect(study.read("seen")).toBe("hidden-literal hidden-env hidden-dotenv hidden-vault hidden-varfile\n");
  expect(printed(study)).toEqual(["*** *** *** *** ***"]);
  expect(
    [stdout, stderr, study.read("journal.json"), study.read("events.ndjson"), study.stored()].join(),
  ).not.toContain("hidden-");
});

test("a value from outside stays text in a shell, and the file's own values stay code", async () => {
  const value = `a  b'; touch ran; echo "$(touch ran)" \`touch ran\``;
  const line = (path, args) => action("line", { type: "process", path, arguments: args });
  const method = [
    line("printf", "%s ${value}"),
    line("printf", "%s '${value}'"),
    line("sh", ["-c", 'printf %s "${value}"']),
    line("sh", `-c 'printf %s \${value}'`),
    line("echo", "abc ${pipe}"),
  ];
  const study = lab({ configuration: { value: fromEnv("VALUE"), pipe: "| tr a-z A-Z" }, method }, {}, { VALUE: value });
  await study.go();
  expect(printed(study)).toEqual([value, value, value, value, "ABC"]);
  expect(study.has("ran")).toBe(false);
});

test("a file is fetched by URL with its credentials, and the settings file is obeyed", async () => {
  const notices = [];
  const url = await serve(async (request, reply) => {
    if (request.method === "POST") notices.push(await new Response(request).json());
    const file = experiment({
      secrets: { app: { word: "hidden-word" } },
      method: [action("use", sh("echo $word | tee seen"))],
    });
    reply
      .writeHead(request.method === "POST" || request.headers.authorization === "Bearer open" ? 200 : 401)
      .end(JSON.stringify(file));
  });
  const settings = {
    auths: { [new URL(url).host]: { type: "Bearer", value: "open" } },
    runtime: { rollbacks: { strategy: "never" } },
    notifications: [{ type: "http", url: `${url}/hook` }],
  };
  const study = lab({}, { ".chaostoolkit/settings.yaml": settings });
  const { json } = await study.agent(["run", `${url}/e.json`], { HOME: study.dir });
  expect(json).toMatchObject({ outcome: "passed", source: `${url}/e.json`, rollbacks: { played: 0 } });
  expect(study.read("seen")).toBe("hidden-word\n");
  expect(notices.map(({ name }) => name)).toEqual(["run-started", "run-completed"]);
  expect(JSON.stringify(notices)).not.toContain("hidden-");
});

test("paths count from the working directory, and a stored plan keeps its flags", async () => {
  const study = lab(
    {},
    {
      "deep/e.json": experiment({ configuration: { word: "old" }, method: [action("note", sh("echo $word > here"))] }),
    },
  );
  const { json: scoped } = await study.agent(["scope", "deep/e.json", "--var", "word=new"]);
  expect((await study.agent(["run", scoped.study_id, "--dry", "actions"])).code).toBe(12);
  expect((await study.agent(["run", scoped.study_id, "--consent", scoped.consent_phrase])).json.outcome).toBe("passed");
  expect(study.read("here")).toBe("new\n");
});

test("Vault's first KV version is read with a service account, and a refusal stops the run", async () => {
  const vault_addr = await serve(async (request, reply) => {
    if (request.method === "POST") {
      const { jwt } = await new Response(request).json();
      return reply.end(JSON.stringify({ auth: { client_token: `for-${jwt}` } }));
    }
    reply.writeHead(request.headers["x-vault-token"] === "for-account" && request.url === "/v1/kv/app" ? 200 : 403);
    reply.end('{"data": {"word": "from-vault"}}');
  });
  const configuration = {
    vault_addr,
    vault_kv_version: 1,
    vault_secrets_mount_point: "kv",
    vault_sa_role: "r",
    vault_sa_token_path: "jwt",
  };
  const study = lab(
    {
      configuration,
      secrets: { app: { type: "vault", path: "app" } },
      method: [action("use", sh("echo $word > seen"))],
    },
    { jwt: "account\n" },
  );
  await study.go();
  expect(study.read("seen")).toBe("from-vault\n");
  expect((await study.go(["--var", "vault_secrets_mount_point=other"])).error.message).toContain("status 403");
});
