import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { gateRefusal, messageOf, Refusal } from "../../../app/core/errors.ts";
import { hashOf } from "../../../app/core/hash.ts";
import { homeFolder } from "../../paths.ts";
import type { Reply, Request } from "./transport.ts";

const Result = z.strictObject({
  operationId: z.string(),
  requestHash: z.string(),
  result: z
    .strictObject({
      status: z.int().min(100).max(599),
      headers: z.record(z.string(), z.string()).default({}),
      body: z.unknown().optional(),
    })
    .optional(),
  /** The host could not make the call. */
  error: z.string().optional(),
});

/** The host has yet to answer, or to answer properly. What was asked stands, and the same command takes it up again. */
export class Unanswered extends Refusal {}

export const operationsFolder = (): string => join(homeFolder(), "azure", "operations");

/** Takes back each request of a session that has no result. */
export function withdrawAll(folder: string, session: string): void {
  for (const name of readdirSync(folder).filter((each) => each.startsWith(`${session}-`))) {
    if (!existsSync(join(folder, name.replace(".request.", ".result.")))) rmSync(join(folder, name), { force: true });
  }
}

/** One call, stored for a host to make. Its hash binds its result to this session, this place in it and this plan. */
export class Operation {
  readonly id: string;
  readonly paths: { request_path: string; result_path: string };
  private readonly bound: object;
  private readonly provenance: string;

  constructor(
    folder: string,
    binding: { session: string; sequence: number; planHash: string },
    private readonly request: Request,
  ) {
    const { kind, method, url, body = null } = request;
    this.id = `${binding.session}-${String(binding.sequence).padStart(4, "0")}`;
    this.bound = { ...binding, kind, method, url, body };
    this.paths = {
      request_path: join(folder, `${this.id}.request.json`),
      result_path: join(folder, `${this.id}.result.json`),
    };
    this.provenance = join(folder, `${binding.session}.provenance.jsonl`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Written whole or not at all, since a host may be watching the folder. */
  post(notBeforeMs = 0): void {
    if (existsSync(this.paths.request_path)) return;
    const stored = {
      operationId: this.id,
      requestHash: hashOf(this.bound),
      ...this.bound,
      notBefore: new Date(Date.now() + notBeforeMs).toISOString(),
    };
    const draft = `${this.paths.request_path}.${randomUUID()}.tmp`;
    writeFileSync(draft, `${JSON.stringify(stored, null, 2)}\n`);
    renameSync(draft, this.paths.request_path);
  }

  /** So that a host which comes late does not start what nobody watches any more. */
  withdraw(): void {
    if (!this.answered) rmSync(this.paths.request_path, { force: true });
  }

  get answered(): boolean {
    return existsSync(this.paths.result_path);
  }

  pause(advice: string): Unanswered {
    const { failure, exitCode } = gateRefusal(
      "pausedForHost",
      `Waiting for the host: make the call in ${this.paths.request_path} (${this.request.kind}), and write its result to ${this.paths.result_path}. ${advice}`,
    );
    return new Unanswered({ ...failure, exitCode, fields: this.paths });
  }

  /** The host's reply, all of which is rejected if any of it is wrong. */
  take(): Reply {
    const { result, error } = this.checked();
    if (!result) throw new Error(`the host said: ${error}`);
    const headers = Object.fromEntries(
      Object.entries(result.headers).map(([name, value]) => [name.toLowerCase(), value]),
    );
    return { ...result, headers };
  }

  private checked(): z.output<typeof Result> {
    const reject = (why: string) =>
      new Unanswered({
        stage: "adapter",
        type: "result-rejected",
        message: `${this.paths.result_path} is rejected: ${why}. Write it again.`,
        fields: this.paths,
      });
    let answer: z.output<typeof Result>;
    try {
      answer = Result.parse(JSON.parse(new TextDecoder().decode(readFileSync(this.paths.result_path))));
    } catch (error) {
      throw reject(error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, " ") : messageOf(error));
    }
    const { operationId, requestHash, result, error } = answer;
    if (operationId !== this.id || requestHash !== hashOf(this.bound))
      throw reject("its operationId and requestHash are not those of its request");
    if ((result === undefined) === (error === undefined)) throw reject("it must hold either `result` or `error`");
    if (result?.status === 200 && this.request.schema?.safeParse(result.body).success === false)
      throw reject(`its body is not Azure's answer to ${this.request.kind}`);

    const resultHash = hashOf(answer);
    const earlier = existsSync(this.provenance)
      ? readFileSync(this.provenance, "utf8")
          .split("\n")
          .find((line) => line.includes(requestHash))
      : undefined;
    if (earlier && !earlier.includes(resultHash)) throw reject("it has changed since it was accepted");
    if (!earlier)
      appendFileSync(
        this.provenance,
        `${JSON.stringify({ operationId, requestHash, resultHash, ingestedAt: new Date().toISOString() })}\n`,
      );
    return answer;
  }
}
