import type { Flags } from "../engines/engine.ts";
import { type ControlPlane, connectTo, remoteControlPlane } from "../jobs/client.ts";
import { homeFolder } from "../paths.ts";
import { usage } from "./failure.ts";

/** The server that `--server` or the environment names, or null for local mode. */
export function serverOf(flags: Flags): string | null {
  const written = String(flags.server ?? process.env.SHAKEDOWN_SERVER ?? "").trim();
  if (!written) return null;
  const url = URL.canParse(written) ? new URL(written) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw usage("The server is a URL such as https://shakedown.example.com, and its token goes in SHAKEDOWN_TOKEN.");
  }
  return (url.origin + url.pathname).replace(/\/+$/, "");
}

/** Gives `use` a server, or else the same app in this process, on the database in the Shakedown home. */
export async function withControlPlane<Result>(flags: Flags, use: (plane: ControlPlane) => Promise<Result>) {
  const server = serverOf(flags);
  if (server) return use(remoteControlPlane(server, process.env.SHAKEDOWN_TOKEN?.trim()));
  const { openLocal } = await import("../../app/entry/node.ts");
  const local = await openLocal(homeFolder());
  try {
    return await use(connectTo(null, (url, init) => local.fetch(sized(url, init))));
  } finally {
    await local.close();
  }
}

/** States its length, as it would over HTTP. The app would otherwise copy the body to find that out. */
function sized(url: string, init: RequestInit): Request {
  const request = new Request(url, init);
  if (typeof init.body === "string") request.headers.set("content-length", String(Buffer.byteLength(init.body)));
  return request;
}
