import { accessSync, constants, mkdirSync } from "node:fs";
import { messageOf } from "../../../app/core/errors.ts";
import { plural } from "../../../app/core/units.ts";
import type { Flags } from "../../engines/engine.ts";
import { unwrap } from "../../jobs/client.ts";
import { abandoned } from "../../jobs/custody.ts";
import { homeFolder } from "../../paths.ts";
import { bubblewrap } from "../../sandbox/confine.ts";
import { locate } from "../../sandbox/programs.ts";
import { serverOf, withControlPlane } from "../connect.ts";
import { probe } from "../probe.ts";

export interface Check {
  name: string;
  /** What fails without it. Null when everything does. */
  neededFor: string | null;
  /** Resolves to what it found, or throws what is wrong. */
  look(): Promise<string> | string;
  /** How to put it right, where the error does not say. */
  fix?: string;
}

function program(name: string, neededFor: string, fix: string, args = ["--version"]): Check {
  const look = async () => {
    const { found, ok, line, version } = await probe(name, args);
    if (!ok) throw new Error(found ? `It does not work: ${line}` : "It is not on PATH.");
    return version ?? "found";
  };
  return { name, neededFor, look, fix };
}

const install = (name: string) => `Install it: ${process.platform === "darwin" ? "brew" : "apt-get"} install ${name}`;

const node: Check = {
  name: "node",
  neededFor: null,
  look() {
    const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
    if (major * 1000 + minor < 20_020) throw new Error(`${process.versions.node} is too old.`);
    return process.versions.node;
  },
  fix: "Install Node 20.20 or later, from https://nodejs.org",
};

const home: Check = {
  name: "home",
  neededFor: null,
  look() {
    mkdirSync(homeFolder(), { recursive: true, mode: 0o700 });
    accessSync(homeFolder(), constants.W_OK);
    return homeFolder();
  },
  fix: "Set SHAKEDOWN_HOME to a folder that you can write to.",
};

const controlPlane = (flags: Flags): Check => ({
  name: serverOf(flags) ? "server" : "database",
  neededFor: null,
  look: () =>
    withControlPlane(flags, async (plane) => {
      await unwrap(plane.fetch("/v1/studies?limit=1"));
      return plane.server ? `${plane.server} accepts the token` : "opens";
    }),
});

const leftovers: Check = {
  name: "undo ledgers",
  neededFor: null,
  look() {
    const { length } = abandoned();
    if (length > 0)
      throw new Error(`${plural(length, "run")} ended with the runner's death, and a fault may still be on.`);
    return "none is waiting";
  },
  fix: "The next shakedown run or shakedown runner plays them.",
};

const openFiles: Check = {
  name: "open files",
  neededFor: "load with many slow requests at once",
  async look() {
    // A child inherits the limit as Node has raised it.
    const { line } = await probe("/bin/sh", ["-c", "ulimit -n"]);
    if (Number(line) < 4096) throw new Error(`The limit is ${line}.`);
    return line;
  },
  fix: "Raise the hard limit (ulimit -Hn) to 4096 or more.",
};

// Looked for and not run: it starts slowly, and reports its use.
const azureCli: Check = {
  name: "az",
  neededFor: "Azure studies without credentials in the environment",
  look() {
    const path = locate("az");
    if (!path) throw new Error("It is not on PATH.");
    return path;
  },
  fix: "Install it: https://learn.microsoft.com/cli/azure/install-azure-cli",
};

export const checksFor = (flags: Flags): Check[] => [
  node,
  home,
  controlPlane(flags),
  leftovers,
  openFiles,
  program("git", "agent studies, and studies sent to a server", install("git")),
  { name: "bubblewrap", neededFor: "agent studies, and team runners", look: bubblewrap },
  program("podman", "agent studies with a sandbox_image", install("podman")),
  program("python3", "experiments with Python activities", install("python3")),
  program(
    "uv",
    "experiments with runtime.python",
    "Install it: https://docs.astral.sh/uv/getting-started/installation/",
  ),
  azureCli,
];

export async function examine({ name, neededFor, look, fix }: Check) {
  const result = { name, required: neededFor === null, needed_for: neededFor };
  try {
    return { ...result, ok: true, detail: await look(), fix: null };
  } catch (error) {
    return { ...result, ok: false, detail: messageOf(error), fix: fix ?? null };
  }
}
