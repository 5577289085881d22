import type { KindFlag } from "../engine.ts";

const scoping = (flags: string, help: string): KindFlag => ({
  flags,
  help: `Azure: ${help}`,
  commands: ["scope", "run"],
  frozen: true,
});
const listing = (flags: string, help: string): KindFlag => ({ ...scoping(flags, help), commands: ["scope"] });

export const flags: KindFlag[] = [
  listing("--list-actions", "list the region's actions, and stop"),
  listing("--list-scenarios", "list the workspace's scenarios, and stop"),
  scoping("--create-workspace", "create the workspace if it is missing"),
  scoping("--refresh-workspace", "have the workspace discover its resources again first"),
  scoping("--skip-discovery", "contact nothing; the plan can be read but not run"),
  {
    ...scoping("--adapter <name>", "call with this machine's identity (the default), or through a host"),
    choices: ["identity", "external"],
  },
];
