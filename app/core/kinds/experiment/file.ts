// The Chaos Toolkit experiment format. Unknown keys are legal at every level, and controls may read them.

import * as z from "zod";
import { placement } from "../../plan.ts";
import { listOf, prose } from "../../units.ts";
import { HYPOTHESIS_STRATEGIES, ROLLBACK_STRATEGIES } from "./strategies.ts";
import { WHOLE_PLACEHOLDER } from "./substitute.ts";
import { VALUE_TYPES } from "./values.ts";

const Text = z.string().min(1, "it cannot be empty.");
/** YAML reads `name: 404` as a number. */
const Label = z.preprocess((value) => (typeof value === "number" ? String(value) : value), Text);
const Prose = Label.overwrite(prose);
export const Mapping = z.record(z.string(), z.unknown(), "expected a map of keys and values.");
const Seconds = z.number().min(0);
const SECONDS = "expected a number of seconds, or one ${name}.";
const Wait = z.union([Seconds, z.string().regex(WHOLE_PLACEHOLDER, SECONDS)], SECONDS);

const Provider = z.discriminatedUnion("type", [
  z.looseObject({
    type: z.literal("http"),
    url: Text,
    method: Text.nullish(),
    headers: Mapping.nullish(),
    arguments: z.unknown().optional(),
    timeout: z.union([Wait, z.tuple([Wait.nullable(), Wait.nullable()])], SECONDS).nullish(),
    verify_tls: z.union([z.boolean(), Text]).nullish(),
    max_retries: z.int().min(0).nullish(),
  }),
  z.looseObject({
    type: z.literal("process"),
    path: Text,
    arguments: z.union([z.string(), z.array(z.unknown()), Mapping], "expected a list or a text.").nullish(),
    timeout: Seconds.nullish(),
  }),
  z.looseObject({
    type: z.literal("python"),
    module: Text,
    func: Text,
    arguments: Mapping.nullish(),
    secrets: z.union([z.array(z.string()), Text]).nullish(),
  }),
]);
export type Provider = z.output<typeof Provider>;

/** A probe that stands alone: a tolerance, or a dynamic configuration value. */
export const Probe = z.looseObject({ type: z.literal("probe"), name: Label, provider: Provider });

const target = z.string().nullish();
const TOLERANCE =
  'expected a boolean, a whole number, a text, a list, or a map with a "type". For a fraction, use {type: range, range: [low, high]}.';
export const Tolerance = z.union(
  [
    z.boolean(),
    z.number().refine(Number.isInteger, TOLERANCE),
    z.string(),
    z.array(z.unknown()),
    z.discriminatedUnion("type", [
      z.looseObject({ type: z.literal("range"), target, range: z.tuple([z.number(), z.number()]) }),
      z.looseObject({ type: z.literal("regex"), target, pattern: z.string() }),
      z.looseObject({
        type: z.literal("jsonpath"),
        target,
        path: Text,
        expect: z.unknown().optional(),
        count: z.int().nullish(),
      }),
      Probe,
    ]),
  ],
  TOLERANCE,
);
export type Tolerance = z.output<typeof Tolerance>;

export const Control = z.looseObject({
  name: Text,
  provider: z.looseObject({ type: z.literal("python"), module: Text, arguments: Mapping.nullish() }),
  scope: z.enum(["before", "after"]).nullish(),
  automatic: z.boolean().nullish(),
});
export type Control = z.output<typeof Control>;

const background = z.boolean().optional();
export const Ref = z.looseObject({ ref: Label, background, tolerance: z.unknown().optional() });
export type Ref = z.output<typeof Ref>;

export const Activity = z.looseObject({
  type: z.enum(["probe", "action"]),
  name: Label,
  provider: Provider,
  timeout: z.number().nullish(),
  pauses: z.looseObject({ before: Wait.nullish(), after: Wait.nullish() }).nullish(),
  background,
  tolerance: z.unknown().optional(),
  controls: listOf(Mapping).nullish(),
});
export type Activity = z.output<typeof Activity> & { controls?: Control[] };
export type Entry = Activity | Ref;

export const isRef = (entry: Record<string, unknown>): entry is Ref => entry.ref !== undefined && entry.ref !== null;

export const EnvLookup = z.looseObject({
  type: z.literal("env"),
  key: Text,
  default: z.unknown().optional(),
  env_var_type: z.enum(VALUE_TYPES).optional(),
});
export const VaultLookup = z.looseObject({ type: z.literal("vault"), path: Text, key: Text.nullish() });

export const Runtime = z.looseObject({
  hypothesis: z.looseObject({ strategy: z.enum(HYPOTHESIS_STRATEGIES).nullish() }).nullish(),
  rollbacks: z.looseObject({ strategy: z.enum(ROLLBACK_STRATEGIES).nullish() }).nullish(),
  python: z.unknown().optional(),
});

export const PythonRuntime = z.looseObject({
  dependencies: z
    .array(Text.regex(/^[^-]/, "expected a requirement, such as chaostoolkit-kubernetes>=0.30."))
    .default([]),
  isolated: z.boolean().default(false),
  version: z.string('expected a version in quotes, such as "3.12".').min(1).optional(),
});
export type PythonRuntime = z.output<typeof PythonRuntime>;

function fileOf<Item extends z.ZodType, Guard extends z.ZodType>(entry: Item, control: Guard) {
  const controls = listOf(control).nullish();
  return z.looseObject({
    title: Prose,
    description: Prose,
    tags: listOf(Label).nullish(),
    extensions: z.array(z.looseObject({ name: z.string().regex(/\S/, "it cannot be blank.") })).nullish(),
    configuration: Mapping.nullish(),
    secrets: Mapping.nullish(),
    "steady-state-hypothesis": z.looseObject({ title: Prose, probes: listOf(entry).nullish(), controls }).nullish(),
    method: listOf(entry),
    rollbacks: listOf(entry).nullish(),
    controls,
    runtime: Runtime.nullish(),
    ...placement,
  });
}

/** The whole format, for editors and the API's description. */
export const ExperimentFile = fileOf(z.union([Activity, Ref]), z.union([Control, Ref]));
/** The same without its activities and controls, which are read one by one for sharper messages. */
export const Outline = fileOf(z.unknown(), z.unknown());
