import type { KindName } from "../../app/core/plan.ts";
import { flags as agent } from "../engines/agent/flags.ts";
import { flags as azure } from "../engines/azure/flags.ts";
import type { Flags, KindFlag, OptionSpec } from "../engines/engine.ts";
import { flags as experiment } from "../engines/experiment/flags.ts";

const BY_KIND = { experiment, agent, azure } satisfies Partial<Record<KindName, KindFlag[]>>;
const HEADINGS = { experiment: "For experiments:", agent: "For agent studies:", azure: "For Azure studies:" };

const ALL = (Object.keys(BY_KIND) as (keyof typeof BY_KIND)[]).flatMap((kind) =>
  BY_KIND[kind].map((flag) => ({ ...flag, kind, group: HEADINGS[kind], long: /--[\w-]+/.exec(flag.flags)?.[0] ?? "" })),
);

export const kindOptions = (command: KindFlag["commands"][number]): OptionSpec[] =>
  ALL.filter((flag) => flag.commands.includes(command));

/** The kinds' own options that were given on this command line. */
export function givenKindFlags(flags: Flags) {
  return ALL.filter(({ long, default: fallback }) => {
    const value = flags[long.replace(/^--(no-)?/, "").replace(/-(.)/g, (_, letter) => letter.toUpperCase())];
    return long.startsWith("--no-") ? value === false : value !== undefined && value !== fallback;
  });
}
