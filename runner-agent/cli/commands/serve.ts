import { once } from "node:events";
import { serve as listen } from "../../../app/entry/node.ts";
import type { Handler } from "../command.ts";
import { wholeFlag } from "../options.ts";
import { stopSignal } from "../signals.ts";
import { databaseOf } from "../team.ts";

const serve: Handler = async ({ flags, out }) => {
  const host = String(flags.host);
  const adminToken = process.env.SHAKEDOWN_ADMIN_TOKEN?.trim();
  const port = wholeFlag(flags, "port", 0, 65_535) ?? 0;
  const rateLimit = wholeFlag({ "rate-limit": flags.rateLimit }, "rate-limit");
  const stopped = once(stopSignal(out), "abort");
  const { url, exposed, firstToken, close } = await listen({
    ...(await databaseOf(flags)),
    host,
    port,
    adminToken,
    rateLimit,
  });

  const lines = [`Shakedown is serving at ${url}, and its API is described at ${url}/docs`];
  if (firstToken) lines.push(`The first admin token, shown only this once: ${firstToken}`);
  out.result({ url, admin_token: firstToken }, lines.join("\n"));
  if (exposed) out.say("Tokens travel with every request: let others reach it only through HTTPS.");
  await stopped;
  await close();
  return 0;
};
export default serve;
