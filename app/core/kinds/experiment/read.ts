// Reads activities and controls one by one, and drops their defaults so that one experiment has one plan.
import type * as z from "zod";
import { conform, suggest } from "../../conform.ts";
import type { Path, Refusable } from "../../document.ts";
import { messageOf } from "../../errors.ts";
import { Activity, Control, type Entry, isRef, Mapping, Probe, type Provider, Ref, Tolerance } from "./file.ts";
import { compilePath } from "./jsonpath/compile.ts";
import { NATIVE_ACTIVITIES, NATIVE_CONTROLS, SAFEGUARDS } from "./native.ts";
import { compilePattern } from "./pattern.ts";
import { isTyped } from "./spec.ts";
import { plainNumbers, truthy, type Values } from "./values.ts";

/** Its refusals carry the name of upstream's error class. */
export const refusingAs = (document: Refusable, type: string): Refusable => ({
  value: document.value,
  refuse: (path, message) => document.refuse(path, message, type),
});

/** Without the keys that are null, empty or at their default. */
export function tidy<Value extends Values>(value: Value, defaults: Values = {}): Value {
  const says = ([key, item]: [string, unknown]) =>
    item !== undefined && item !== null && item !== defaults[key] && (typeof item !== "object" || truthy(item));
  return Object.fromEntries(Object.entries(value).filter(says)) as Value;
}

const PLACEHOLDER = /\$\{?[A-Za-z_]\w*\}?/g;

export function createReader(document: Refusable, topControls: unknown[]) {
  const [activities, controlFaults] = [refusingAs(document, "InvalidActivity"), refusingAs(document, "InvalidControl")];

  /** A value with a placeholder is checked once it is filled in. */
  function checkNative(faults: Refusable, schema: z.ZodType | undefined, args: unknown, path: Path): void {
    if (schema && !JSON.stringify(args ?? {}).match(PLACEHOLDER))
      conform(faults, schema, plainNumbers(args ?? {}), path);
  }

  function provider(given: Provider, path: Path): Provider {
    if (given.type === "http") {
      const defaults = { method: "GET", verify_tls: true, max_retries: 0 };
      // An empty map is still a JSON body.
      return {
        ...tidy({ ...given, method: given.method?.toUpperCase() }, defaults),
        arguments: given.arguments ?? undefined,
      };
    }
    if (given.type === "process") {
      const { arguments: args } = given;
      return tidy({
        ...given,
        arguments: args && typeof args === "object" && !Array.isArray(args) ? Object.entries(args).flat() : args,
      });
    }
    checkNative(activities, NATIVE_ACTIVITIES.get(`${given.module}.${given.func}`), given.arguments, [
      ...path,
      "arguments",
    ]);
    return tidy({ ...given, secrets: given.secrets ? [given.secrets].flat() : null });
  }

  function probe(value: unknown, path: Path) {
    const given = conform(activities, Probe, value, path);
    return { ...given, provider: provider(given.provider, [...path, "provider"]) };
  }

  function tolerance(value: unknown, path: Path): Tolerance {
    if (value === undefined) throw activities.refuse(path, "this key is required.");
    if (isTyped(value, "probe")) return probe(value, path);
    const given = conform(activities, Tolerance, value, path);
    const compiles = (key: string, compile: () => unknown) => {
      try {
        compile();
      } catch (error) {
        throw activities.refuse([...path, key], `it is not valid: ${messageOf(error)}`);
      }
    };
    if (isTyped(given, "regex")) compiles("pattern", () => compilePattern(given.pattern));
    // A placeholder may stand for any part of a path, so such a path is checked when it is used.
    if (isTyped(given, "jsonpath") && !given.path.includes("${")) compiles("path", () => compilePath(given.path));
    return given;
  }

  /** A tolerance is checked where it is `judged`. Elsewhere public files carry ones that could never work. */
  function entry(value: unknown, path: Path, judged: boolean): Entry {
    const given = conform(activities, Mapping, value, path);
    const read = isRef(given) ? conform(activities, Ref, given, path) : activity(given, path);
    const kept = judged ? tolerance(given.tolerance, [...path, "tolerance"]) : (given.tolerance ?? undefined);
    return { ...tidy(read, { background: false }), tolerance: kept };
  }

  function activity(value: unknown, path: Path): Activity {
    const given = conform(activities, Activity, value, path);
    return {
      ...given,
      provider: provider(given.provider, [...path, "provider"]),
      pauses: given.pauses && tidy(given.pauses, { before: 0, after: 0 }),
      controls: controls(given.controls, [...path, "controls"]),
    };
  }

  function control(value: unknown, path: Path): Control {
    const given = conform(controlFaults, Mapping, value, path);
    if (isRef(given) && !given.provider) {
      const names = topControls.map((each) => (each as Partial<Control> | null)?.name ?? "");
      const at = names.indexOf(given.ref);
      if (at >= 0 && path.length > 2) return control(topControls[at], ["controls", at]);
      throw controlFaults.refuse(
        [...path, "ref"],
        `no top-level control has this name.${suggest(String(given.ref), names)}`,
      );
    }
    const read = conform(controlFaults, Control, given, path);
    const { module, arguments: args } = read.provider;
    const base = [...path, "provider", "arguments"];
    if (module !== SAFEGUARDS) checkNative(controlFaults, NATIVE_CONTROLS.get(module), args, base);
    const guards = module === SAFEGUARDS && { probes: safeguards(args, base) };
    return tidy(
      { ...read, provider: tidy({ ...read.provider, arguments: { ...args, ...guards } }) },
      { automatic: true },
    );
  }

  function safeguards(args: unknown, base: Path): Entry[] {
    conform(controlFaults, NATIVE_CONTROLS.get(SAFEGUARDS) as z.ZodType, args ?? {}, base);
    return entries((args as { probes: unknown[] }).probes, [...base, "probes"], true);
  }

  const entries = (list: unknown[] | null | undefined, path: Path, judged = false) =>
    (list ?? []).map((value, at) => entry(value, [...path, at], judged));
  const controls = (list: unknown[] | null | undefined, path: Path) =>
    (list ?? []).map((value, at) => control(value, [...path, at]));

  return { entries, controls, control, probe };
}

export type Reader = ReturnType<typeof createReader>;
