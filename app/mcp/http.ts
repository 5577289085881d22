import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { type ApiFetch, ask } from "./api.ts";
import { compareTool, recordTools } from "./record-tools.ts";
import { createMcpServer } from "./server.ts";
import { studyTools } from "./study-tools.ts";
import { AnyId } from "./tool.ts";

/** Answers one request to `/mcp`. It keeps no session, so any instance of the API can take the next. */
export async function handleMcp(request: Request, fetch: ApiFetch): Promise<Response> {
  // Without sessions there is nothing to stream on a GET or to end on a DELETE.
  if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
  const asCaller: ApiFetch = (path, init) => {
    const headers = new Headers(init?.headers);
    headers.set("authorization", request.headers.get("authorization") ?? "");
    return fetch(path, { ...init, headers });
  };
  const compare = compareTool(AnyId, (a, b) => ask(asCaller, `/v1/compare?a=${a}&b=${b}`));
  const server = createMcpServer([...studyTools(asCaller), ...recordTools(asCaller), compare]);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}
