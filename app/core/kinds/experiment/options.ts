import * as z from "zod";
import { Mapping, Runtime } from "./file.ts";
import { DRY_MODES, HYPOTHESIS_STRATEGIES, ROLLBACK_STRATEGIES } from "./strategies.ts";

/** What the command line adds to a file: its flags, and what it read from var, control and settings files. */
export const Options = z.strictObject({
  hypothesis_strategy: z.enum(HYPOTHESIS_STRATEGIES).optional(),
  hypothesis_frequency: z.number("expected a number of seconds.").min(0).optional(),
  fail_fast: z.boolean().optional(),
  rollback_strategy: z.enum(ROLLBACK_STRATEGIES).optional(),
  dry: z.enum(DRY_MODES).optional(),
  validation: z.boolean().default(true),
  configuration: Mapping.default({}),
  secrets: Mapping.default({}),
  env: Mapping.default({}),
  controls: z.array(Mapping).default([]),
  /** The settings file's own block. */
  runtime: Runtime.nullish(),
  workdir: z.string().default(""),
  settings: z.string().nullable().default(null),
});
export type Options = z.output<typeof Options>;
