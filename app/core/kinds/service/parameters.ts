import type * as z from "zod";
import { conform, suggest } from "../../conform.ts";
import type { Document } from "../../document.ts";
import { unitOf } from "../../faults/index.ts";
import { ByteRate, Bytes, Duration, Fraction, formatBytes, formatDuration, formatNumber } from "../../units.ts";
import { describeFault, type Fault } from "./faults.ts";
import { whole } from "./fields.ts";
import type { ServiceFile } from "./schema.ts";
import type { Search, Spec, Unit } from "./spec.ts";

const READERS: Record<Unit, z.ZodType<number>> = {
  ms: Duration,
  "bytes/s": ByteRate,
  bytes: Bytes.refine(Number.isInteger, "expected a whole number of bytes"),
  probability: Fraction,
  count: whole(1, 1e9),
};

/** The parameters of which less is worse. */
const HARSHER_WHEN_LOWER = ["bandwidth.rate", "limit_data.bytes", "truncate.bytes", "slice.size", "reset.delay"];

function searchable(fault: Fault): Record<string, Unit> {
  if (!("proxy" in fault)) return {};
  const timed = ["delay", "jitter", "scale", "close_after"].filter((key) => unitOf(fault.type, key));
  return {
    ...Object.fromEntries(timed.map((key) => [key, "ms"])),
    ...(fault.type === "bandwidth" && { rate: "bytes/s" }),
    ...(fault.type === "slice" && { size: "bytes" }),
    ...(["limit_data", "truncate", "corrupt"].includes(fault.type) && { bytes: "bytes" }),
    probability: "probability",
    times: "count",
  };
}

export function freezeSearch(document: Document, { search, faults, repeat }: ServiceFile): Search | null {
  if (!search) return null;
  const { parameter, precision } = search;
  const fault = faults[search.fault];
  if (!fault) throw document.refuse(["search", "fault"], `there is no fault ${search.fault}. The first one is 0.`);
  const units = searchable(fault);
  const unit = Object.hasOwn(units, parameter) ? units[parameter] : undefined;
  if (!unit) {
    const hint = suggest(parameter, Object.keys(units)) || " Search over a fault on a proxy.";
    throw document.refuse(
      ["search", "parameter"],
      `a ${fault.type} fault has no "${parameter}" to search over.${hint}`,
    );
  }
  if (repeat > 1)
    throw document.refuse(["repeat"], "a search confirms its own edges, and is not repeated. Remove repeat.");
  const timed = faults.findIndex((each) => each.at > 0 || each.for !== undefined);
  if (timed >= 0) throw document.refuse(["faults", timed], "a search times its own trials. Remove at and for.");

  const read = (key: "from" | "to" | "must_hold") => {
    const value = conform(document, READERS[unit], search[key], ["search", key]);
    if (value > 0) return value;
    throw document.refuse(["search", key], "a search moves by ratios, so its values must be above zero.");
  };
  const [low = 0, high = 0] = [read("from"), read("to")].sort((a, b) => a - b);
  if (low === high)
    throw document.refuse(["search", "to"], "from and to are the same, which leaves nothing to search.");
  const must_hold = search.must_hold === undefined ? null : read("must_hold");
  if (must_hold !== null && (must_hold < low || must_hold > high)) {
    throw document.refuse(["search", "must_hold"], "this lies outside the search. Widen from and to.");
  }
  const [from, to] = HARSHER_WHEN_LOWER.includes(`${fault.type}.${parameter}`) ? [high, low] : [low, high];
  return {
    fault: search.fault,
    parameter,
    unit,
    whole: unit === "bytes" || unit === "count",
    from,
    to,
    precision,
    must_hold,
  };
}

export function formatAmount(unit: Unit, value: number): string {
  if (unit === "ms")
    return value < 10
      ? `${formatNumber(value, 3)} ms`
      : value < 100
        ? `${formatNumber(value, 1)} ms`
        : formatDuration(value);
  if (unit === "probability") return `${formatNumber(value * 100, 4)}%`;
  return unit === "count" ? String(value) : `${formatBytes(value)}${unit === "bytes/s" ? "/s" : ""}`;
}

/** What a search varies, to follow "200 ms of": "database delay". */
export function subjectOf({ search, faults }: Spec): string {
  const fault = faults[search?.fault ?? 0];
  if (!search || !fault || !("proxy" in fault)) return "";
  const { parameter } = search;
  if (parameter === "probability" || parameter === "times")
    return `calls meeting ${describeFault({ ...fault, probability: 1 })}`;
  if (fault.type === "bandwidth") return `${fault.proxy} bandwidth`;
  return `${fault.proxy} ${fault.type === "latency" ? "" : `${fault.type} `}${parameter}`;
}
