import type { CommandSpec } from "../command.ts";

export const proxyCommands: CommandSpec[] = [
  {
    name: "proxy",
    summary: "Run the fault proxy alone, long-lived, with Toxiproxy's HTTP API",
    example: "shakedown proxy --port 8474 --config toxiproxy.json",
    options: [
      { flags: "--port <number>", help: "the API's port; 0 takes a free one", default: "8474" },
      { flags: "--host <address>", help: "the API's address; any but loopback needs a token", default: "127.0.0.1" },
      { flags: "--token <token>", help: "what API calls must present; SHAKEDOWN_PROXY_TOKEN keeps it out of ps" },
      { flags: "--config <file>", help: "proxies to start with, in Toxiproxy's JSON format" },
      { flags: "--seed <number>", help: "makes toxicity and jitter repeatable" },
    ],
    load: () => import("../commands/proxy.ts"),
  },
];
