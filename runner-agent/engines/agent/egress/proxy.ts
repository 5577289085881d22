import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { TLSSocket } from "node:tls";
import { messageOf } from "../../../../app/core/errors.ts";
import { send } from "../../../http/send.ts";
import { endToEnd, whileOpen } from "../http.ts";
import { sendJson } from "../json.ts";
import type { Scene } from "../scene.ts";
import type { Authority } from "./authority.ts";
import { bareHost, portOf, type Route, routeTo } from "./routes.ts";

const TLS_HANDSHAKE = 0x16;
const ESTABLISHED = "HTTP/1.1 200 Connection established\r\n\r\n";

/** The sandbox's only way to other hosts: as an HTTP proxy, or by name for clients that ignore proxy settings. */
export function egressProxy({ spec, context, injector, recorder }: Scene, authority: Authority | null) {
  const notNamed = (host: string) =>
    `The sandbox does not allow ${host}. The study's allow_hosts would have to name it.`;

  /** The route, once the study and the runner's policy both allow it. */
  function admit(host: string, port?: number): Route | null {
    const route = routeTo(spec, host, port);
    const standIn = route?.standIn ? new URL(route.standIn) : null;
    try {
      if (route) context.allowTarget(standIn ? bareHost(standIn) : host, standIn ? portOf(standIn) : port);
      if (route) return route;
    } catch (error) {
      context.emit("run.warning", { code: "egress-policy", message: messageOf(error) });
    }
    recorder.begin("egress", host).end(false, { refused: true });
    return null;
  }

  /** The error, if the host's name is due to fail. */
  function unresolved(host: string, port?: number): string | null {
    const hit = injector.first(["egress.dns_fail"], { hosts: [host], port });
    if (!hit) return null;
    const output = recorder.marked(`Could not resolve host: ${host}`);
    const call = recorder.begin("egress", host);
    call.landed(hit);
    call.end(false, { output });
    return output;
  }

  /** `resolved` says that its name has already met the DNS faults. */
  async function request(url: URL, incoming: IncomingMessage, response: ServerResponse, resolved: boolean) {
    const [host, port] = [bareHost(url), portOf(url)];
    const refuse = (status: number, text: string) =>
      void response.writeHead(status, { "content-type": "text/plain" }).end(`${text}\n`);
    const route = admit(host, port);
    if (!route) return refuse(403, notNamed(host));
    const failure = resolved ? null : unresolved(host, port);
    if (failure) return refuse(502, failure);

    const call = recorder.begin("egress", host, { input: `${incoming.method} ${url.pathname}` });
    const hit = injector.first(["egress.credential_401"], { hosts: [host], port });
    if (hit) {
      const message = recorder.marked("Bad credentials: the token has expired or was revoked.");
      call.landed(hit);
      // GitHub's clients read `message`; those of most other APIs read `error`.
      const error = { type: "authentication_error", code: "invalid_api_key", message };
      sendJson(response, 401, { message, error }, { "www-authenticate": 'Bearer error="invalid_token"' });
      return call.end(false, { output: `401 ${message}` });
    }
    try {
      const target = Object.assign(new URL(route.standIn ?? url.origin), {
        pathname: url.pathname,
        search: url.search,
      });
      const options = {
        method: incoming.method,
        headers: endToEnd(incoming.headers),
        lookup: route.lookup,
        agent: false,
      };
      const reply = await send(target, { ...options, signal: whileOpen(response) }, incoming);
      const { statusCode = 502 } = reply;
      call.end(statusCode < 400, { output: `${statusCode}` });
      await pipeline(reply, response.writeHead(statusCode, endToEnd(reply.headers)));
    } catch (error) {
      call.end(false, { output: messageOf(error) });
      if (response.headersSent) response.destroy();
      else refuse(502, `${host} could not be reached: ${messageOf(error)}`);
    }
  }

  /** Reads the requests on a connection. With no `hostAndPort`, each names its own. */
  function open(socket: Socket, secure: boolean, hostAndPort?: string): void {
    const contextFor = (name: string) =>
      authority?.contextFor(name) ?? Promise.reject(new Error("No host is allowed."));
    const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
      const address = `${secure ? "https" : "http"}://${hostAndPort ?? incoming.headers.host}${incoming.url}`;
      if (URL.canParse(address) && incoming.url?.startsWith("/"))
        void request(new URL(address), incoming, response, true);
      else response.writeHead(400).end();
    });
    if (!secure) return void server.emit("connection", socket.resume());
    contextFor(hostAndPort ? bareHost(new URL(`https://${hostAndPort}`)) : "sandbox").then(
      (secureContext) => {
        const SNICallback = (name: string, done: (error: Error | null, context?: typeof secureContext) => void) =>
          contextFor(name).then((found) => done(null, found), done);
        server.emit("connection", new TLSSocket(socket, { isServer: true, secureContext, SNICallback }));
      },
      () => socket.destroy(),
    );
  }

  async function tunnel(url: URL, socket: Socket): Promise<void> {
    const [host, port] = [bareHost(url), portOf(url)];
    const refuse = (status: number, text: string) =>
      void socket.end(
        `HTTP/1.1 ${status} ${text}\r\ncontent-length: ${text.length}\r\nconnection: close\r\n\r\n${text}`,
      );
    const route = admit(host, port);
    if (!route) return refuse(403, notNamed(host));
    const failure = unresolved(host, port);
    if (failure) return refuse(502, failure);
    if (route.opened) {
      socket.write(ESTABLISHED);
      await once(socket, "readable");
      const first: Buffer | null = socket.read();
      if (!first) return void socket.destroy();
      socket.unshift(first);
      return open(socket, first[0] === TLS_HANDSHAKE, `${url.hostname}:${port}`);
    }
    const call = recorder.begin("egress", host, { input: `CONNECT ${host}:${port}` });
    const far = connect({ host, port, lookup: route.lookup });
    socket.once("close", () => far.destroy());
    try {
      await once(far, "connect");
    } catch (error) {
      call.end(false, { output: messageOf(error) });
      return refuse(502, `${host} could not be reached`);
    }
    call.end(true);
    socket.write(ESTABLISHED);
    await pipeline(socket, far, socket);
  }

  return { request, tunnel, open, resolves: (host: string) => admit(host) !== null && unresolved(host) === null };
}
