import type { Readable, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { parseObject } from "../json.ts";

const LONGEST_LINE = 16 * 2 ** 20;

/** MCP's stdio framing, for either end: a message a line, passed on whatever its revision. */
export function lines(input: Readable, output: Writable): Transport {
  const decoder = new StringDecoder();
  let partial = "";
  const transport: Transport = {
    async start() {
      input.on("data", (chunk: Buffer | string) => {
        const parts = decoder.write(chunk).split("\n");
        parts[0] = partial + parts[0];
        partial = parts.pop() ?? "";
        if (partial.length > LONGEST_LINE) input.destroy();
        for (const message of parts.map(parseObject)) if (message) transport.onmessage?.(message as JSONRPCMessage);
      });
    },
    send: async (message) => void output.write(`${JSON.stringify(message)}\n`),
    async close() {
      output.end();
      transport.onclose?.();
    },
  };
  output.on("error", () => {});
  for (const ending of ["end", "close"]) input.once(ending, () => transport.onclose?.());
  return transport;
}
