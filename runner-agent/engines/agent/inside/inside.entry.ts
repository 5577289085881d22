// All of ours that runs inside a sandbox. It holds no plan, counter or evidence: it only carries bytes.
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { INSIDE } from "../layout.ts";
import { ask } from "./ask.ts";
import { runJob } from "./bridge.ts";

/** To Claude Code and Codex this exit code refuses a call. Any other failure would let it through. */
const REFUSE = 2;

async function gate(): Promise<number> {
  const refusal = await ask("/gate", await text(process.stdin));
  if (refusal === null) return 0;
  process.stderr.write(`${refusal}\n`);
  return REFUSE;
}

async function mcp(name: string): Promise<number> {
  const outgoing = request({
    socketPath: INSIDE.socket,
    path: `/mcp/${name}`,
    headers: { connection: "upgrade", upgrade: "mcp" },
  });
  outgoing.on("response", async (reply) => outgoing.emit("error", new Error(await text(reply))));
  const [, socket, head] = await once(outgoing.end(), "upgrade");
  process.stdout.write(head);
  process.stdin.pipe(socket).pipe(process.stdout);
  await once(socket, "close");
  await new Promise((flushed) => process.stdout.write("", flushed));
  return 0;
}

const [verb, argument = ""] = process.argv.slice(2);
try {
  process.exit(await (verb === "gate" ? gate() : verb === "mcp" ? mcp(argument) : runJob(argument)));
} catch (error) {
  process.stderr.write(`shakedown: ${(error as Error).message}\n`);
  process.exit(REFUSE);
}
