import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { constants } from "node:os";
import { INSIDE, type Job } from "../layout.ts";
import { ask } from "./ask.ts";

/** Opens the sandbox's loopback ports onto the runner's sockets, runs the job, and gives its exit code. */
export async function runJob(ticket: string): Promise<number> {
  const job = (await ask(`/start/${ticket}`)) as Job;
  await forward("127.0.0.1", INSIDE.port, INSIDE.socket);
  if (job.gateway) {
    await Promise.all([
      forward(INSIDE.gateway, 80, INSIDE.socket),
      forward(INSIDE.gateway, 443, INSIDE.tlsSocket),
      answerLookups(),
    ]);
  }
  // The agent may well clear up with `killall node`.
  process.title = "shakedown";
  const env = { ...process.env, PATH: `${INSIDE.kit}/bin:${process.env.PATH}`, ...job.env };
  const [code, signal] = await once(spawn("/bin/sh", ["-c", job.command], { env, stdio: "inherit" }), "exit");
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

async function forward(host: string, port: number, path: string): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = connect({ path, allowHalfOpen: true });
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
  await once(server.listen(port, host), "listening");
}

const NO_SUCH_NAME = 3;

async function answerLookups(): Promise<void> {
  const { default: dns } = await import("dns-packet");
  const socket = createSocket("udp4");
  async function answer(message: Buffer): Promise<Buffer> {
    const { id, questions = [] } = dns.decode(message);
    const name = questions.find(({ type }) => type === "A")?.name;
    const found = name !== undefined && (await ask("/resolve", name)) === true;
    const flags = dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | (name && !found ? NO_SUCH_NAME : 0);
    return dns.encode({
      id,
      type: "response",
      flags,
      questions,
      answers: found ? [{ type: "A", name, data: INSIDE.gateway }] : [],
    });
  }
  socket.on("message", (message, { port, address }) => {
    answer(message).then(
      (reply) => socket.send(reply, port, address),
      () => {},
    );
  });
  await once(socket.bind(53, INSIDE.gateway), "listening");
}
