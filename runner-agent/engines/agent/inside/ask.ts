import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { INSIDE } from "../layout.ts";

/** Puts a question to the runner. */
export async function ask(path: string, body = ""): Promise<unknown> {
  const [reply] = await once(
    request({ socketPath: INSIDE.socket, path, method: "POST", agent: false }).end(body),
    "response",
  );
  const answer = await text(reply);
  if (reply.statusCode !== 200) throw new Error(answer);
  return JSON.parse(answer);
}
