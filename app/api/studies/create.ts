import { createRoute } from "@hono/zod-openapi";
import { createMiddleware } from "hono/factory";
import * as z from "zod";
import { Source } from "../../core/plan.ts";
import { openStudy, scope } from "../../core/scope.ts";
import { decodeText } from "../../core/text.ts";
import { Denial } from "../../store/store.ts";
import { createStudy } from "../../store/studies.ts";
import { replaceBody } from "../admit.ts";
import { access, allow, alsoAs, body, json, problems, router } from "../router.ts";
import { Study, studyView } from "../views.ts";

const Submission = z.strictObject({
  file: z.string().describe("The text of the study file."),
  source: Source.default({ type: "none" }),
  vars: z.record(z.string(), z.string()).optional(),
  options: z.record(z.string(), z.unknown()).optional(),
  discovery: z.unknown().optional(),
  path: z.string().max(4096).nullish().describe("Local mode only: where the file lies."),
});

function isSubmission(text: string): boolean {
  try {
    return Object.hasOwn(JSON.parse(text), "file");
  } catch {
    return false;
  }
}

/** What `curl -F file=@study.yaml` sends. */
async function uploaded(request: Request): Promise<Response> {
  const [part, ...others] = await request.formData().then(
    (form) => [...form.values()],
    () => [],
  );
  if (part !== undefined && others.length === 0) return new Response(part);
  throw new Denial(
    400,
    "bad-request",
    "A form must hold the study file and nothing else. To add vars or a source, send JSON.",
  );
}

/** Whatever its content type, a body that is not a submission is the study file itself. */
const wrapFile = createMiddleware(async (c, next) => {
  const isForm = c.req.header("content-type")?.startsWith("multipart/form-data");
  const bytes = await (isForm ? await uploaded(c.req.raw) : c.req.raw).arrayBuffer();
  const text = decodeText(new Uint8Array(bytes), "The body");
  replaceBody(c, isSubmission(text) ? text : JSON.stringify({ file: text }));
  await next();
});

const route = createRoute({
  method: "post",
  path: "/studies",
  summary: "Scope a study: gate it, freeze it and hash it",
  description: "The body is the study file itself, in YAML or JSON, or a submission that holds it.",
  ...access("author"),
  middleware: [allow("author"), wrapFile] as const,
  request: { body: { required: true, content: alsoAs(body(Submission).content, "application/yaml") } },
  responses: { 201: json(Study, "The frozen plan, and the phrase that approves it"), ...problems },
});

export const create = router().openapi(route, async (c) => {
  const { call } = c.var;
  const { file, path = null, ...submission } = c.req.valid("json");
  if (!call.local && (path !== null || submission.source.type === "local")) {
    const message = "A server cannot run files on your machine. Send a git source, or none, and no path.";
    throw new Denial(422, "local-source", message, { stage: "source" });
  }
  return c.json(studyView(await createStudy(call, scope(await openStudy(file), submission), path)), 201);
});
