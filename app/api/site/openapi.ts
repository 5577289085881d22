import { REPEATABLE } from "../admit.ts";
import { api } from "../app.ts";

export const METHODS = ["get", "post", "put", "delete"] as const;

const INTRODUCTION =
  "Every operation takes a bearer token, and names the roles that may call it. " +
  "A refusal is an RFC 9457 problem. Lists run from newest to oldest, by cursor.";

const IDEMPOTENCY_KEY = {
  name: "Idempotency-Key",
  in: "header" as const,
  description: "Send the same key with a retry, and the write is made once.",
  schema: { type: "string" as const },
};

export function openApiDocument() {
  const document = api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Shakedown", version: "1", description: INTRODUCTION },
  });
  document.components = { ...document.components, securitySchemes: { token: { type: "http", scheme: "bearer" } } };
  for (const [path, item] of Object.entries(document.paths ?? {})) {
    for (const method of METHODS) {
      const operation = item[method];
      if (!operation) continue;
      const words = path.split(/\W+/).slice(2).filter(Boolean);
      const ofRunner = method === "post" && REPEATABLE.test(path);
      operation.tags = [ofRunner ? "jobs" : (words[0] ?? "")];
      operation.operationId = [method, ...words].join("_");
      if (method !== "get" && !ofRunner) operation.parameters = [...(operation.parameters ?? []), IDEMPOTENCY_KEY];
    }
  }
  return document;
}
