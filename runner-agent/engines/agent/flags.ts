import type { KindFlag } from "../engine.ts";

export const flags: KindFlag[] = [
  {
    flags: "--sandbox-image <image>",
    help: "run an agent study in this Docker or Podman image",
    commands: ["validate", "scope", "run"],
    frozen: true,
  },
  { flags: "--keep", help: "keep the workspace of each of an agent's repetitions", commands: ["run"], frozen: false },
  {
    flags: "--mount <path>",
    help: "show an agent's sandbox this path, read-only",
    repeat: true,
    commands: ["run"],
    frozen: false,
  },
];
