import type { RunContext } from "../engines/engine.ts";
import type { Child, Command } from "../process/child.ts";
import type { Mount } from "./view.ts";

/** One command's sandbox. It has no network but its own loopback, and no environment of ours. */
export interface Cell {
  name: string;
  /** Arguments for Node. */
  node: string[];
  cwd: string;
  mounts: Mount[];
  /** It may listen on ports under 1024, of its own loopback. */
  lowPorts: boolean;
  input?: Command["input"];
}

export interface Running {
  child: Child;
  /** Kills whatever is left of it, and resolves when nothing is. */
  end(): Promise<void>;
}

export interface Sandbox {
  name: string;
  /** It shows the host's programs, and not an image's. */
  sharesSystem: boolean;
  start(cell: Cell): Running;
}

export type Host = Pick<RunContext, "spawn" | "ledger" | "signal" | "scratch">;

const DEFAULT_IMAGE = "docker.io/library/node:22";

/** Bubblewrap on Linux, and a container for an image or elsewhere. Never the bare host: that is a `Refusal`. */
export async function openSandbox(host: Host, image: string | undefined, hidden: string[]): Promise<Sandbox> {
  if (image === undefined && process.platform === "linux") {
    return (await import("./bubblewrap.ts")).bubblewrapSandbox(host, hidden);
  }
  return (await import("./container.ts")).containerSandbox(host, image ?? DEFAULT_IMAGE);
}
