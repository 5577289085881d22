import * as z from "zod";
import { Protocol } from "../../faults/index.ts";
import { HeaderMap } from "../../faults/match.ts";
import { placement } from "../../plan.ts";
import { Predicate } from "../../predicate.ts";
import { Duration, Fraction, listOf, Percent, prose } from "../../units.ts";
import { Fault } from "./faults.ts";
import { Command, Env, Name, Span, Text, Url, VariableName, Wait, whole } from "./fields.ts";

const Ready = z.union(
  [
    z.string().regex(/^(\/|https?:\/\/|port$)/, "expected a path such as /health, a URL, {command}, {log} or false"),
    z.strictObject({ command: Command }),
    z.strictObject({ log: z.string().min(1) }),
    z.boolean().transform((wait) => wait && "port"),
  ],
  "expected a path such as /health, a URL, {command}, {log} or false",
);

export const Service = z.strictObject({
  command: Command,
  env: Env,
  env_file: listOf(z.string().min(1)).default([]),
  /** For each variable that holds a URL, the proxy whose address replaces the URL's own. */
  reroute: z.record(VariableName, Name).default({}),
  /** For a program that cannot be told its port. */
  port: whole(1, 65535).optional(),
  ready: Ready.default("port"),
  ready_timeout: Span.default(30_000),
});

export const ProxyEntry = z.strictObject({
  upstream: Text.optional(),
  listen: Text.optional(),
  protocol: z.preprocess((text) => (typeof text === "string" ? text.toLowerCase() : text), Protocol).default("tcp"),
  /** The API of a `shakedown proxy`. */
  remote: Url.optional(),
  token: Text.optional(),
});

const Phrase = Text.refine((text) => text !== "", "expected some text");

const request = {
  method: z
    .string()
    .regex(/^[A-Za-z-]+$/, "expected an HTTP method, such as POST")
    .toUpperCase()
    .optional(),
  headers: HeaderMap.optional(),
  /** Text, or a map or list that is sent as JSON. */
  body: z.json().optional(),
  /** What a reply must be like to count as a success, where a status under 400 is not enough. */
  expect: z
    .strictObject({
      status: listOf(whole(100, 599))
        .refine((list) => list.length > 0, "expected at least one status")
        .optional(),
      contains: listOf(Phrase).optional(),
      lacks: listOf(Phrase).optional(),
    })
    .optional(),
};

const RATE = "expected requests a second, above 0 and at most 100000";

const WEIGHT = "expected a number above 0";

const Weight = z.preprocess(
  (value) => (typeof value === "string" ? Number(value) : value),
  z.number(WEIGHT).positive(WEIGHT),
);

const Load = z.strictObject({
  url: Url.optional(),
  ...request,
  requests: listOf(z.strictObject({ url: Url, ...request, weight: Weight.default(1) })).optional(),
  rate: z
    .preprocess(
      (value) => (typeof value === "string" ? Number(value.replace(/\s*(\/\s*s|rps)$/, "")) : value),
      z.number(RATE).positive(RATE).max(100_000, RATE),
    )
    .optional(),
  timeout: Span.optional(),
  command: Command.optional(),
  env: Env.unwrap().optional(),
});

const fetched = { url: Url, headers: HeaderMap.default({}) };

export const Signal = z
  .strictObject({
    prometheus: z.strictObject({ ...fetched, query: z.string().trim().min(1) }).optional(),
    http: z.strictObject({ ...fetched, path: Text.optional() }).optional(),
    command: Command.optional(),
    env: Env,
    timeout: Span.default(5000),
  })
  .refine(
    ({ prometheus, http, command }) => [prometheus, http, command].filter(Boolean).length === 1,
    "a signal has exactly one of prometheus, http and command.",
  );

export const Check = z.strictObject({
  name: z.string().min(1).max(200).optional(),
  command: Command,
  env: Env,
  timeout: Span.default(60_000),
});

const Amount = z.union([z.string(), z.number()], "expected a value of the parameter, such as 10ms");

const Search = z.strictObject({
  fault: whole(0, 1000).default(0),
  parameter: z.string(),
  from: Amount,
  to: Amount,
  precision: Fraction.refine((share) => share >= 0.01, "expected at least 1%").default(0.1),
  must_hold: Amount.optional(),
});

/** A service study, as it is written. */
export const ServiceFile = z.strictObject({
  $schema: z.string().optional(),
  name: z.string().overwrite(prose).min(1).max(200),
  hypothesis: z.string().overwrite(prose).max(2000).optional(),
  vars: z.record(Name, Text).default({}),
  setup: listOf(Command).default([]),
  services: z.record(Name, Service).default({}),
  proxies: z.record(Name, ProxyEntry).default({}),
  load: Load.optional(),
  signals: z.record(Name, Signal).default({}),
  interval: Span.refine((ms) => ms >= 50, "expected at least 50ms").default(1000),
  slo: z
    .strictObject({
      target: Percent.refine((target) => target > 1 && target < 100, "expected a percentage under 100, such as 99.9"),
      window: Duration.refine((ms) => ms > 0, "expected a duration above zero").default(30 * 864e5),
    })
    .optional(),
  steady_state: listOf(Predicate).default([]),
  stop_when: listOf(Predicate).default([]),
  faults: listOf(Fault).default([]),
  windows: z
    .strictObject({
      warmup: Wait.default(1000),
      baseline: Span.default(10_000),
      inject: Span.default(10_000),
      recovery: Span.default(10_000),
    })
    .prefault({}),
  checks: listOf(z.preprocess((check) => (typeof check === "string" ? { command: check } : check), Check)).default([]),
  repeat: whole(1, 1000).default(1),
  accept_weak_exposure: z.boolean("expected true or false").default(false),
  search: Search.optional(),
  ...placement,
});
export type ServiceFile = z.output<typeof ServiceFile>;
