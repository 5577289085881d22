import type { EventOf } from "../../events.ts";
import { loadSignals } from "../../load.ts";
import { formatDuration, formatNumber, plural } from "../../units.ts";
import type { ServiceEvents } from "./events.ts";
import { percent } from "./predicates.ts";
import type { WindowReport } from "./window.ts";

const SHOWN: Record<string, string> = {
  warmup: "Warm-up",
  baseline: "Baseline",
  inject: "Inject",
  allowance: "Recovery",
  recovery: "Recovery",
};

export function narrate({ type, data }: EventOf<ServiceEvents>): { text: string; transient?: boolean } | null {
  switch (type) {
    case "setup.started":
      return { text: "Setting up" };
    case "repetition.started":
      if (data.of > 1) return { text: `Repetition ${data.repetition} of ${data.of}` };
      return data.repetition > 1 ? { text: "Restarting the services" } : null;
    case "service.ready":
      return { text: `${data.service} is ready at ${data.address} after ${formatDuration(data.duration_ms)}` };
    case "service.down":
      return { text: `${data.service} ${data.message.split("\n", 1)[0]}` };
    case "trial.started":
      return data.fault === null && data.value === null
        ? null
        : { text: `Trial ${data.trial}: ${data.label}`, transient: true };
    case "window.closed":
      return { text: `${SHOWN[data.window]?.padEnd(8)}  ${data.summary}` };
    case "fault.armed":
      return { text: `Fault on  ${data.label}` };
    case "load.sampled": {
      const { successRate, p95, throughput } = loadSignals(data);
      if (!SHOWN[data.window] || successRate === null || data.duration_ms < 100) return null;
      const figures = `${percent(successRate / 100)} succeed, p95 ${formatDuration(p95 ?? 0)}, ${formatNumber(throughput ?? 0, 0)}/s`;
      return { text: `${SHOWN[data.window]?.padEnd(8)}  ${figures}`, transient: true };
    }
    case "signal.sampled":
      return {
        text: `${data.signal} ${data.value === null ? `is unreadable: ${data.error}` : `= ${data.value}`}`,
        transient: true,
      };
    case "fault.lifted":
      return { text: `Fault off ${data.note ?? `after ${plural(data.hits ?? 0, "hit")}`}` };
    case "check.finished":
      return { text: `Check     ${data.name}: exit ${data.exit_code ?? "none"}` };
    default:
      return null;
  }
}

/** A window's figures in a line, without a judgement. */
export function summarise({ requests, failures, signals }: WindowReport, custom: readonly string[]): string {
  const load = requests
    ? [`${plural(requests, "request")}, ${failures} failed, p95 ${formatDuration(signals.p95 ?? 0)}`]
    : [];
  const means = custom.map(
    (name) => `${name} ${typeof signals[name] === "number" ? formatNumber(signals[name], 4) : "unread"}`,
  );
  return [...load, ...means].join(", ") || "no request ended";
}
