import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * Stands between a runner and the API at `upstream()`. `meddle({route, path, body}, forward)` returns the reply to pass on, or null to
 * cut the connection; it may call `forward` late, twice or never.
 */
export async function startRelay(upstream, meddle) {
  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => response.writableEnded || gone.abort());
    try {
      const sent = await text(request);
      const headers = { authorization: request.headers.authorization, "content-type": "application/json" };
      const forward = async () => {
        const init = { method: request.method, headers, body: sent || undefined, signal: gone.signal };
        const reply = await fetch(upstream() + request.url, init);
        return { status: reply.status, json: await reply.json() };
      };
      const path = request.url;
      const reply = await meddle({ route: path.split("/").at(-1), path, body: sent && JSON.parse(sent) }, forward);
      response.writeHead(reply.status, { "content-type": "application/json" }).end(JSON.stringify(reply.json));
    } catch {
      response.destroy();
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
