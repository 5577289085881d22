import { expect, test } from "vitest";
import { project } from "../../../test/support/cli.ts";
import { reroutedEnv } from "./reroute.ts";

function read(files, reroute = {}, env = {}, names = Object.keys(files)) {
  const concealed = [];
  const context = { folder: project(files).dir, env, conceal: (value) => concealed.push(value) };
  return { env: reroutedEnv({ files: names, reroute }, context), concealed };
}

test.each([
  ["postgres://app:p%40ss$&@db:5432/shop?x=1", "postgres://app:p%40ss$&@127.0.0.1:9/shop?x=1", ["p%40ss$&"]],
  ["redis://:p@s/s@localhost", "redis://:p@s/s@127.0.0.1:9", ["p@s/s"]],
  ["jdbc:mysql://[::1]:3306/shop", "jdbc:mysql://127.0.0.1:9/shop", []],
  ["postgresql+psycopg://app@db/shop", "postgresql+psycopg://app@127.0.0.1:9/shop", []],
  ["http://api:8080/v1?to=a", "http://127.0.0.1:9/v1?to=a", []],
])("only the host of %s changes", (url, expected, concealed) => {
  expect(read({}, { URL: "127.0.0.1:9" }, { URL: url })).toEqual({ env: { URL: expected }, concealed });
});

test("https becomes http only where the proxy does the TLS", () => {
  const env = { A: "https://api.example.com/v1", B: "https://api.example.com/v1" };
  const routes = { A: "http://127.0.0.1:9", B: "127.0.0.1:9" };
  expect(read({}, routes, env).env).toEqual({ A: "http://127.0.0.1:9/v1", B: "https://127.0.0.1:9/v1" });
});

test("files are read as people save them, the later one wins, and secrets are concealed", () => {
  const files = {
    ".env": '\uFEFFA=1\r\n# note\r\nexport API_KEY="a long key"\r\nPASSIVE=true\r\n',
    "b.env": "A=2 # why",
  };
  expect(read(files)).toEqual({ env: { A: "2", API_KEY: "a long key", PASSIVE: "true" }, concealed: ["a long key"] });
});

test("a value that is built from others is filled in, and any other $ stays", () => {
  const lines = [
    "LOGIN=app:${PIN}",
    "URL=redis://${LOGIN}@$DB_HOST:${DB_PORT:-6379}/0",
    "DB_HOST=db",
    "LEVEL=${LEVEL:-info}",
    "HASH=$2a$10$_xy",
  ];
  const { env, concealed } = read({ ".env": lines.join("\n") }, { URL: "127.0.0.1:9" }, { PIN: "hush", _xy: "no" });
  expect(env).toMatchObject({ URL: "redis://app:hush@127.0.0.1:9/0", LEVEL: "info", HASH: "$2a$10$_xy" });
  expect(concealed).toContain("hush");
});

test("what cannot be rerouted is refused without showing its value", () => {
  expect(() => read({}, { URL: "h:1" })).toThrow(/URL is rerouted but not set/);
  expect(() => read({}, { URL: "h:1" }, { URL: "mongodb://u:hush@a:1,b:2/x" })).toThrow(
    /^URL is not a URL with one host(?!.*hush)/,
  );
  expect(() => read({}, {}, {}, [".env"])).toThrow(/env_file \.env cannot be read/);
});
