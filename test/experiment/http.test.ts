import { execFileSync } from "node:child_process";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { has } from "../support/programs.ts";
import { freePort, listen } from "../support/wait.ts";
import { action, experiment, hypothesis, lab, probe } from "./parts.ts";

const server = createServer(async (request, reply) => {
  const { method, url, headers } = request;
  const body = await new Response(request).text();
  if (url === "/silent") return;
  if (url === "/zipped") return reply.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync("unzipped"));
  if (url === "/moved") return reply.writeHead(302, { location: "/there", "set-cookie": "id=1; Path=/" }).end();
  const type = url === "/charset" ? "application/json; charset=utf-8" : "application/json";
  reply.writeHead(url === "/down" ? 503 : 200, { "Content-Type": type });
  reply.end(
    url === "/torn"
      ? "{"
      : JSON.stringify({
          method,
          url,
          body,
          type: headers["content-type"],
          cookie: headers.cookie,
          user: headers.authorization,
        }),
  );
});
let base = "";
beforeAll(async () => {
  base = `http://127.0.0.1:${await listen(server)}`;
});
afterAll(() => server.close().closeAllConnections());

const http = (path, more = {}) => ({ type: "http", url: base + path, ...more });

test("arguments go as a query, a form, JSON or text, and redirects are followed", async () => {
  const args = { a: [1, 2], b: null, c: true };
  const json = { "Content-Type": "application/json" };
  const calls = [
    [http("/q?x=0", { arguments: args }), { method: "GET", url: "/q?x=0&a=1&a=2&c=True" }],
    [
      http("/", { method: "post", arguments: args }),
      { body: "a=1&a=2&c=True", type: "application/x-www-form-urlencoded" },
    ],
    [http("/", { method: "PUT", arguments: args, headers: json }), { body: JSON.stringify(args) }],
    [http("/", { method: "POST", arguments: {}, headers: json }), { body: "{}" }],
    [http("/", { method: "POST", arguments: "raw é" }), { body: "raw é" }],
    [http("/moved", { method: "POST", arguments: args }), { method: "GET", url: "/there", body: "", cookie: "id=1" }],
    [{ type: "http", url: base.replace("//", "//a:b@") }, { user: "Basic YTpi" }],
    [http("/zipped"), "unzipped"],
    [http("/", { method: "PUT", arguments: ["${one}"], headers: json }), { body: "[1.0]" }],
    [http("/${one}", { arguments: { v: "${one}" } }), { url: "/1.0?v=1.0" }],
    [http("/charset"), expect.stringContaining('"method":"GET"')],
  ];
  const study = lab({ configuration: { one: 0 }, method: calls.map(([provider]) => action("call", provider)) });
  expect(await study.go(["--var", "one:float=1"])).toMatchObject({ outcome: "passed", conclusive: true });
  const outputs = study.journal().run.map(({ output }) => output);
  expect(outputs).toMatchObject(calls.map(([, body]) => ({ status: 200, body })));
  expect(outputs[0].headers["Content-Type"]).toBe("application/json");
});

test("an error status is a success in the journal, and no proof that the fault landed", async () => {
  const refused = { type: "http", url: `http://127.0.0.1:${await freePort()}/`, max_retries: 2 };
  const study = lab({
    method: [
      action("down", http("/down")),
      action("silent", http("/silent", { timeout: [30, 0.2] })),
      action("refused", refused),
    ],
  });
  const { method, exit_code } = await study.go();
  expect([exit_code, ...method.failed.map(({ error }) => error)]).toEqual([
    2,
    "it answered with status 503",
    expect.stringContaining("took too long"),
    expect.stringContaining("failed to connect"),
  ]);
  expect(study.journal().run.map(({ status }) => status)).toEqual(["succeeded", "failed", "failed"]);
});

test("a body that belies its type is a probe error", async () => {
  expect((await lab(hypothesis(probe("torn", http("/torn"), 200))).go()).outcome).toBe("probe-error");
});

test("the proxy variables are obeyed", async () => {
  const target = `http://127.0.0.1:${await freePort()}/far`;
  const study = lab({ method: [action("far", { type: "http", url: target })] }, {}, { http_proxy: base, no_proxy: "" });
  await study.go();
  expect(study.journal().run[0].output.body.url).toBe(target);
});

test.runIf(has("openssl"))("a certificate is checked, unless verify_tls says otherwise", async () => {
  const study = lab();
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", "key.pem", "-out", "cert.pem"], {
    cwd: study.dir,
    stdio: "ignore",
  });
  const secure = createSecureServer({ key: study.read("key.pem"), cert: study.read("cert.pem") }, (_, reply) =>
    reply.end(),
  );
  onTestFinished(() => void secure.close());
  const url = `https://127.0.0.1:${await listen(secure)}/`;
  study.write(
    "e.json",
    experiment({
      method: [true, false, "cert.pem"].map((verify_tls) => action("call", { type: "http", url, verify_tls })),
    }),
  );
  await study.go();
  expect(study.journal().run.map(({ status }) => status)).toEqual(["failed", "succeeded", "succeeded"]);
});
