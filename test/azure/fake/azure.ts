// A stand-in for Resource Manager, Azure Monitor, Log Analytics and the token endpoint, over TLS on loopback.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { listen } from "../../support/wait.ts";
import { configurationRoutes } from "./configurations.ts";
import { newEstate } from "./estate.ts";
import { failure, ok, router } from "./router.ts";
import { monitorRoutes, runRoutes } from "./runs.ts";
import { workspaceRoutes } from "./workspaces.ts";

const TENANT = "cccccccc-0000-0000-0000-000000000003";
export const SECRET = "the-client-secret-of-the-fake";

/** Anything that could send a real credential, or a request, somewhere else. */
const AMBIENT = Object.keys(process.env).filter((name) => /^(AZURE_|MSAL_|IDENTITY_|MSI_)|_proxy$/i.test(name));

export async function fakeAzure(changes = {}) {
  const folder = mkdtempSync(join(tmpdir(), "fake-azure-"));
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  // Through a proxy, the sign-in library checks an address against the name localhost.
  const subject = "-subj /CN=fake -addext subjectAltName=IP:127.0.0.1,DNS:localhost".split(" ");
  execFileSync(
    "openssl",
    [
      ..."req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" "),
      ...subject,
      "-keyout",
      key,
      "-out",
      cert,
    ],
    { stdio: "ignore" },
  );

  const estate = { ...newEstate(), ...changes };
  const routes = router();
  for (const add of [workspaceRoutes, configurationRoutes, runRoutes, monitorRoutes]) add(routes, estate);
  const requests = [];
  const tokens = new Map();
  const interceptors = [];

  const issue = (scope) => {
    const token = `token-${randomUUID()}`;
    tokens.set(token, scope);
    return token;
  };

  function signIn(url, form) {
    const base = `${url.origin}/${TENANT}`;
    if (url.pathname.endsWith("/v2.0/.well-known/openid-configuration")) {
      return ok({
        issuer: `${base}/v2.0`,
        token_endpoint: `${base}/oauth2/v2.0/token`,
        authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
        jwks_uri: `${base}/keys`,
      });
    }
    if (
      form.get("grant_type") !== "client_credentials" ||
      ![form.get("client_secret"), form.get("client_assertion")].includes(SECRET)
    ) {
      return {
        status: 401,
        body: { error: "invalid_client", error_description: "AADSTS7000215: Invalid client secret provided." },
      };
    }
    return ok({ token_type: "Bearer", expires_in: 3600, access_token: issue(form.get("scope")) });
  }

  /** One authenticated call. A host that stands in for the adapter makes its calls here too. */
  function call(request) {
    const line = `${request.method} ${new URL(request.url).pathname}`;
    requests.push({ ...request, line, at: Date.now() });
    const normally = () => routes.handle(request);
    return interceptors.find(({ pattern }) => pattern.test(line))?.answer(normally, request) ?? normally();
  }

  const servers = [0, 1].map(() =>
    createServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (request, response) => {
      const url = new URL(request.url, `https://${request.headers.host}`);
      const sent = await text(request).catch(() => "");
      const scope = tokens.get(request.headers.authorization?.replace("Bearer ", ""));
      const { status, headers, body } = url.pathname.startsWith(`/${TENANT}/`)
        ? signIn(url, new URLSearchParams(sent))
        : scope === `${url.origin}/.default` && url.pathname.startsWith("/v1/") === (url.origin === logs)
          ? await call({
              method: request.method,
              url: url.href,
              port: request.socket.remotePort,
              body: sent ? JSON.parse(sent) : undefined,
            })
          : routes.violations.push(`a token for ${scope} came to ${url}`) && failure(401, "InvalidAuthenticationToken");
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    }),
  );
  const [arm, logs] = await Promise.all(servers.map(async (server) => `https://127.0.0.1:${await listen(server)}`));

  return {
    estate,
    arm,
    logs,
    requests,
    tokens,
    issue,
    call,
    violations: routes.violations,
    sent: (pattern) => requests.filter(({ line }) => pattern.test(line)),
    /** Answers the calls whose `METHOD /path` matches, with a reply or a promise of one. Undefined lets one through. */
    intercept: (pattern, answer) => interceptors.unshift({ pattern, answer }),
    env: {
      ...Object.fromEntries(AMBIENT.map((name) => [name, undefined])),
      NODE_EXTRA_CA_CERTS: cert,
      AZURE_AUTHORITY_HOST: arm,
      AZURE_TENANT_ID: TENANT,
      AZURE_CLIENT_ID: "dddddddd-0000-0000-0000-000000000004",
      AZURE_CLIENT_SECRET: SECRET,
      SHAKEDOWN_AZURE_CREDENTIAL: "environment",
      SHAKEDOWN_AZURE_ARM_URL: arm,
      SHAKEDOWN_AZURE_LOGS_URL: logs,
    },
    close() {
      for (const server of servers) server.close().closeAllConnections();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
