import * as z from "zod";
import { isRecord } from "../../document.ts";
import { placement } from "../../plan.ts";
import { formatPredicate, Predicate, parsePredicate } from "../../predicate.ts";
import { Duration, Fraction, listOf } from "../../units.ts";
import { isoDuration } from "./duration.ts";
import { Guid, lowerSet, Name, ResourceId, regionName, sortedSet } from "./resource-id.ts";
import { SignalSource } from "./signal.ts";

const Word = z.union([z.string().trim().min(1), z.number(), z.boolean()]).transform(String);
const Region = z
  .string()
  .transform(regionName)
  .pipe(z.string().regex(/^[a-z0-9]+$/, "expected a region, such as eastus2"));

// To Azure an empty filter matches nothing in one API version and everything in the next.
const filter = (item: z.ZodType<string>) =>
  listOf(item)
    .refine(
      (items) => items.length > 0,
      "an empty filter is ambiguous. Name a value, or leave the key out for no limit.",
    )
    .transform(lowerSet)
    .optional();

const Filters = z
  .strictObject({
    locations: filter(Region),
    zones: filter(Word.pipe(z.enum(["1", "2", "3", "zone-redundant"]))),
    physical_zones: filter(z.string().regex(/^[a-z0-9]+-az\d+$/i, "expected a physical zone, such as westus2-az1")),
  })
  .refine((each) => !(each.zones && each.physical_zones), "Azure takes `zones` or `physical_zones`, not both.")
  .refine((each) => (each.physical_zones?.length ?? 0) < 2, "Azure takes one physical zone.");

/** `{tier: db}`, or Azure's own `[{key: tier, value: db}]`. */
const Tags = z
  .preprocess(
    (tags) =>
      isRecord(tags) && Object.keys(tags).sort().join() !== "key,value"
        ? Object.entries(tags).map(([key, value]) => ({ key, value }))
        : tags,
    listOf(z.strictObject({ key: z.string().min(1), value: Word })),
  )
  .transform((tags) => tags.sort((a, b) => (`${a.key}=${a.value}` < `${b.key}=${b.value}` ? -1 : 1)));

const ResourceType = z
  .string()
  .regex(/^[\w.]+(\/[\w.-]+)+$/, "expected a type, such as Microsoft.Compute/virtualMachines");

const Exclusions = z.strictObject({
  resources: listOf(ResourceId).transform(lowerSet).default([]),
  types: listOf(ResourceType).transform(lowerSet).default([]),
  tags: Tags.default([]),
});

const Target = z.strictObject({
  cloud: z.enum(["public", "usgov", "china"]).default("public"),
  subscription: Guid,
  resource_group: Name.toLowerCase(),
  workspace: Name,
  location: Region.optional(),
  scopes: listOf(ResourceId).transform(lowerSet).optional(),
  scenario: Name.optional(),
  action: z.string().trim().min(1).max(300).optional(),
  parameters: z.record(z.string(), z.json()).default({}),
  action_parameters: z.record(z.string(), z.json()).default({}),
  filters: Filters.default({}),
  exclusions: Exclusions.prefault({}),
});
export type Target = z.output<typeof Target>;

export type Probe = Predicate | { signal: string; presence: "appears" | "disappears" };

export const formatProbe = (probe: Probe): string =>
  "presence" in probe ? `${probe.signal} ${probe.presence}` : formatPredicate(probe);

const Probe = z
  .string()
  .max(200)
  .transform((text, context): Probe => {
    const [, signal, presence] = /^(\S+)\s+(appears|disappears)$/.exec(text.trim()) ?? [];
    const probe = signal ? { signal, presence: presence as "appears" | "disappears" } : parsePredicate(text);
    if (probe) return probe;
    context.addIssue({
      code: "custom",
      message: `expected "vmUp < 1", "errors appears" or "heartbeat disappears", not "${text}"`,
    });
    return z.NEVER;
  });

// Azure's own files write PT5M, so that is taken wherever 5m is.
const Span = z.preprocess(
  (text) => (typeof text === "string" && isoDuration(text) !== null ? `${isoDuration(text)}ms` : text),
  Duration,
);
const upTo = (ms: number, words: string) =>
  Span.refine((span) => span >= 100 && span <= ms, `expected from 100ms to ${words}`);
const Window = upTo(4 * 36e5, "4h");
const Prose = z
  .string()
  .normalize()
  .overwrite((text) => text.replace(/\s+/g, " "))
  .trim()
  .min(1)
  .max(4000);

const Predicates = listOf(Predicate)
  .refine((all) => all.length <= 50, "the limit is 50")
  .default([]);

export const AzureFile = z.strictObject({
  name: Prose.max(200),
  hypothesis: Prose.optional(),
  azure: Target,
  signals: z
    .record(z.string().regex(/^[\p{L}_][\p{L}\p{N}_.-]*$/u, "a signal's name is one word"), SignalSource)
    .refine((signals) => Object.keys(signals).length <= 50, "the limit is 50 signals")
    .default({}),
  steady_state: Predicates,
  stop_when: Predicates,
  mechanism: z.strictObject({ description: Prose, evidence: Prose.optional(), probe: Probe }).optional(),
  windows: z
    .strictObject({
      baseline: Window.default(5 * 6e4),
      inject: Window.default(10 * 6e4),
      recovery: Window.default(10 * 6e4),
      ingestion: upTo(36e5, "1h").optional(),
    })
    .prefault({}),
  interval: upTo(6e4, "1m").optional(),
  exposure: z
    .strictObject({
      events_per_second: z.number().min(0).max(1e12).optional(),
      eligible_fraction: Fraction.optional(),
      vulnerable_window: Span.optional(),
      observed: z.string().optional(),
    })
    .default({}),
  accept_weak_exposure: z.boolean().default(false),
  accept_fault_duration: z.union([z.literal("unknown"), Span]).optional(),
  lock: placement.lock,
  runs_on: placement.runs_on.transform(sortedSet),
});
export type AzureFile = z.output<typeof AzureFile>;

/** The flags that are frozen into the plan. */
export const AzureOptions = z.object({
  adapter: z.enum(["identity", "external"]).default("identity"),
  phrases: z.array(z.string().max(500)).max(20).default([]),
});
export type AzureOptions = z.output<typeof AzureOptions>;
