import { send } from "../../http/send.ts";
import { readAtMost } from "../../read-text.ts";
import { limited } from "../../time-limit.ts";

/** One GET on a connection of its own. */
export const get = (url: string, headers: Record<string, string>, timeoutMs: number, stop: AbortSignal) =>
  limited(timeoutMs, stop, async (signal) => {
    const reply = await send(new URL(url), { headers, agent: false, signal }, "");
    const body = await readAtMost(reply, 4 * 2 ** 20);
    if (!body) throw new Error("the answer is over the limit of 4 MiB");
    return { status: reply.statusCode ?? 0, body: body.toString() };
  });
