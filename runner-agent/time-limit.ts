import { formatDuration } from "../app/core/units.ts";

/** Runs `job` under a time limit and `signal`. `AbortSignal.any` would let Node 20 collect the timer before it fires. */
export async function limited<Result>(
  ms: number,
  signal: AbortSignal | null,
  job: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  const own = new AbortController();
  const relay = () => own.abort(signal?.reason);
  const timer = setTimeout(() => own.abort(new Error(`no answer in ${formatDuration(ms)}`)), ms);
  signal?.addEventListener("abort", relay);
  try {
    return await job(own.signal);
  } catch (error) {
    throw own.signal.aborted ? own.signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", relay);
  }
}
