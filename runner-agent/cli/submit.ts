import type { Flags } from "../engines/engine.ts";
import { type ControlPlane, unwrap } from "../jobs/client.ts";
import { localSource, remoteSource } from "../jobs/source.ts";
import type { Output } from "./command.ts";
import { varsFlag } from "./options.ts";
import { gather, type OpenedFile } from "./study-file.ts";

export interface Caller {
  plane: ControlPlane;
  flags: Flags;
  out: Output;
  signal: AbortSignal;
  /** Told the text of the study file, which can be read only once if it comes from a URL or a pipe. */
  onRead?(text: string): void;
  onQueued?(run: { run_id: string; study_id: string }): void;
}

/** Gathers what only this machine knows, and has the control plane gate and freeze it. Null if it printed a listing. */
export async function submit(file: OpenedFile, { plane, flags, out, signal }: Caller) {
  const vars = varsFlag(flags);
  const gathered = await gather(file, { flags, purpose: "scope", remote: !plane.local, signal, say: out.say });
  if ("listing" in gathered) {
    out.result(gathered.listing.json, gathered.listing.text);
    return null;
  }
  const options = { ...gathered.options, ...(flags.explore ? { explore: true } : {}) };
  const place = plane.local
    ? { source: await localSource(file.folder), path: file.path }
    : { source: await remoteSource(file.folder, out.say) };
  const json = { file: file.text, vars, options, discovery: gathered.discovery, ...place };
  return unwrap(plane.api.v1.studies.$post({ json }));
}
