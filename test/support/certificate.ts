import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "./cli.ts";

/** A self-signed certificate for `localhost`: `tls` for a server, and `file` for its clients to trust. */
export function certificate() {
  const { dir } = project();
  const [key, file] = [join(dir, "key.pem"), join(dir, "cert.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", file], { stdio: "ignore" });
  return { file, tls: { key: readFileSync(key), cert: readFileSync(file) } };
}
