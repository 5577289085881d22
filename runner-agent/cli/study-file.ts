import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, Refusal } from "../../app/core/errors.ts";
import { openStudy, type StudyFile } from "../../app/core/scope.ts";
import type { Flags, Frontend, GatherInput } from "../engines/engine.ts";
import { loadFrontend } from "../engines/index.ts";
import { studyFolder } from "../jobs/source.ts";
import { readStream, readText } from "../read-text.ts";
import { usage } from "./failure.ts";
import { givenKindFlags } from "./kind-flags.ts";

export interface OpenedFile extends StudyFile {
  text: string;
  /** Its absolute path, or its URL. */
  origin: string;
  /** Where its commands run. */
  folder: string;
  /** Its real path. A file from a URL counts as lying in the current folder. */
  path: string;
  frontend: Frontend;
}

const isUrl = (source: string) => /^https?:\/\//i.test(source);

export const originOf = (source: string) => (isUrl(source) ? source : resolve(source));

export const readSource = (source: string, flags: Flags) =>
  isUrl(source) ? download(source, flags) : readText(source);

export async function openFile(source: string, text: string, flags: Flags): Promise<OpenedFile> {
  const study = await openStudy(text);
  const foreign = givenKindFlags(flags).find(({ kind, frozen }) => frozen && kind !== study.name);
  if (foreign) throw usage(`${foreign.long} is for ${foreign.kind} studies, and this is of the kind ${study.name}.`);
  const path = join(realpathSync(isUrl(source) ? "." : dirname(source)), basename(source));
  const folder = studyFolder(study.name, path);
  return { ...study, text, origin: originOf(source), folder, path, frontend: await loadFrontend(study.name) };
}

/** Lets the kind read its further files, or discover its targets. Whatever that creates is removed before this returns. */
export async function gather(file: OpenedFile, input: Omit<GatherInput, "document" | "path" | "ledger">) {
  const { frontend, document, origin, folder } = file;
  if (!frontend.gather) return {};
  const { lazySession } = await import("../jobs/scoping.ts");
  const session = lazySession(file.name, folder);
  try {
    return await frontend.gather({ ...input, document, path: origin, ledger: session.ledger });
  } finally {
    await session.end();
  }
}

async function download(url: string, flags: Flags): Promise<string> {
  const { Agent, fetch } = await import("undici");
  const dispatcher = new Agent({ connect: { rejectUnauthorized: flags.verifyTls !== false } });
  const headers = await (await import("../engines/experiment/settings.ts")).sourceHeaders(url, flags);
  try {
    const reply = await fetch(url, { dispatcher, headers, signal: AbortSignal.timeout(30_000) });
    if (!reply.ok || !reply.body) throw new Error(`status ${reply.status}`);
    return await readStream(reply.body, url);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal({
      stage: "load",
      type: "unreadable-file",
      message: `Could not fetch ${url}: ${messageOf(error)}`,
    });
  }
}
