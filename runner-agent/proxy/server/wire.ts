import * as z from "zod";
import { conform } from "../../../app/core/conform.ts";
import { formatPath, isRecord, type Path } from "../../../app/core/document.ts";
import { Refusal } from "../../../app/core/errors.ts";

/** Answered as Toxiproxy answers: `{error, status}`, with its words at the start of `error`. */
export class ApiError extends Refusal {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 405 | 409 | 413 | 500,
    message: string,
  ) {
    super({ stage: "start", type: "proxy-api", message });
  }
}

const badBody = (path: Path, message: string) =>
  new ApiError(400, `bad request body: ${path.length > 0 ? `${formatPath(path)}: ` : ""}${message}`);

export const read = <Schema extends z.ZodType>(schema: Schema, value: unknown, base: Path = []) =>
  conform({ value, refuse: badBody }, schema, value, base);

/** Whatever its content type says, since `curl -d` calls JSON a form. */
export async function bodyOf(request: { text(): Promise<string> }): Promise<unknown> {
  const text = await request.text();
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badBody([], (error as Error).message);
  }
}

/** An object as Go reads one: keys in any case, null for "leave it", and unknown keys ignored. */
export function lenient<Shape extends z.ZodRawShape>(shape: Shape) {
  const fold = (value: unknown) =>
    isRecord(value)
      ? Object.fromEntries(
          Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key.toLowerCase(), item]])),
        )
      : value;
  return z.preprocess(fold, z.object(shape).partial());
}

export const DeadlineMs = z.number().positive();
