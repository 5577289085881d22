import { createReadStream } from "node:fs";
import { LIMITS } from "../app/core/document.ts";
import { messageOf, Refusal } from "../app/core/errors.ts";
import { decodeText } from "../app/core/text.ts";
import { formatNumber } from "../app/core/units.ts";

const refusal = (type: string, message: string) => new Refusal({ stage: "load", type, message });

/** Null for a stream that is over the limit, however much more there is. */
export async function readAtMost(stream: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer | null> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > limit) return null;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readStream(stream: AsyncIterable<Uint8Array>, name: string, limit = LIMITS.fileBytes) {
  const bytes = await readAtMost(stream, limit);
  if (!bytes) throw refusal("file-too-large", `${name} is over the limit of ${formatNumber(limit / 2 ** 20)} MiB.`);
  return decodeText(bytes, name);
}

export async function readText(path: string, limit?: number): Promise<string> {
  try {
    return await readStream(createReadStream(path), path, limit);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw refusal("file-not-found", `There is no file ${path}. Check the path.`);
    if (code === "EISDIR") throw refusal("file-not-found", `${path} is a folder. Name a file in it.`);
    throw refusal("unreadable-file", `Could not read ${path}: ${messageOf(error)}`);
  }
}
