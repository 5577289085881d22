// The Python modules that are served without Python, and the arguments that each takes.
import * as z from "zod";
import type { Activity, Control, Provider } from "./file.ts";
import { FaultChains, Proxies } from "./network.ts";

export const SAFEGUARDS = "chaosaddons.controls.safeguards";
export const REPEAT = "chaosaddons.controls.repeat";
export const BYPASS = "chaosaddons.controls.bypass";
export const FAULT_CONTROL = "fault_control";
export const LOAD_CONTROL = "load_control";

/** A value from the environment arrives as text. */
const Amount = z
  .union(
    [
      z.number(),
      z
        .string()
        .regex(/^\d+(\.\d+)?$/, "expected a number.")
        .transform(Number),
    ],
    "expected a number.",
  )
  .pipe(z.number().min(0));

const Safeguards = z.looseObject({
  probes: z
    .array(
      z.looseObject({
        ref: z.null("a safeguard cannot refer to another probe. Write the probe out here.").optional(),
        type: z.literal("probe"),
        frequency: z.number().min(0).nullish(),
      }),
    )
    .min(1, "a safeguard control needs at least one probe."),
});

export const RepeatArguments = z.strictObject({
  repeat_count: Amount.default(0),
  break_if_previous_iteration_failed: z.boolean().default(false),
});

export const BypassArguments = z.strictObject({
  target_type: z.enum(["probe", "action"]).nullish(),
  target_names: z.union([z.array(z.string()), z.string().transform((name) => [name])]).nullish(),
});

export const FaultArguments = z.strictObject({ proxies: Proxies, run_dir: z.string().nullish() });

export const LoadArguments = z
  .strictObject({
    url: z.url({ protocol: /^https?$/, error: "expected an http or https URL." }).nullish(),
    rate: Amount.pipe(z.number().positive().max(100_000)).nullish(),
    connections: Amount.pipe(z.int().positive()).default(10),
    warmup: Amount.default(0),
    run_dir: z.string().nullish(),
    command: z.union([z.string().min(1), z.array(z.unknown()).min(1)]).nullish(),
  })
  .refine(({ url, rate, command }) => command || (url && rate), 'give "url" and "rate", or a "command".');

export const NATIVE_CONTROLS = new Map<string, z.ZodType>([
  [SAFEGUARDS, Safeguards],
  [REPEAT, RepeatArguments],
  [BYPASS, BypassArguments],
  [FAULT_CONTROL, FaultArguments],
  [LOAD_CONTROL, LoadArguments],
]);

export const NATIVE_ARGUMENTS = {
  "os.path.exists": z.strictObject({ path: z.string() }),
  "chaosaddons.utils.idle.idle_for": z.strictObject({ duration: Amount }),
  "fault_control.set_faults": z.strictObject({ faults: FaultChains }),
  "fault_control.clear_faults": z.strictObject({ proxies: z.array(z.string()).nullish() }),
  "fault_control.fault_status": z.strictObject({}),
  "fault_control.ensure_traffic_impacted": z.strictObject({ minimum: Amount.default(1) }),
};
export type NativeName = keyof typeof NATIVE_ARGUMENTS;
export const NATIVE_ACTIVITIES = new Map<string, z.ZodType>(Object.entries(NATIVE_ARGUMENTS));

export function nativeName(provider: Provider): NativeName | null {
  const name = provider.type === "python" ? `${provider.module}.${provider.func}` : "";
  return NATIVE_ACTIVITIES.has(name) ? (name as NativeName) : null;
}

export const isNative = (control: Control): boolean => NATIVE_CONTROLS.has(control.provider.module);

export type Safeguard = Activity & { frequency?: number };

export const safeguardsOf = ({ provider }: Control): Safeguard[] =>
  provider.module === SAFEGUARDS ? (provider.arguments?.probes as Safeguard[]) : [];
