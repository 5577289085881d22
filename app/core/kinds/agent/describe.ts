import type { Description, Gate } from "../../kind.ts";
import type { Note } from "../../outcome.ts";
import { formatNumber, plural } from "../../units.ts";
import { CATALOGUE } from "./catalogue.ts";
import type { Fault } from "./faults.ts";
import type { AgentSpec } from "./schema.ts";
import { rateOf } from "./score.ts";

export const SETUP_TIMEOUT_S = 900;

export const usd = (amount: number | null): string => (amount === null ? "unknown" : `$${formatNumber(amount, 4)}`);

/** The hosts that egress faults name. */
export const faultedHosts = ({ faults }: AgentSpec): string[] =>
  faults.flatMap((fault) =>
    fault.id === "egress.dns_fail" || fault.id === "egress.credential_401" ? fault.match.host : [],
  );

/** Every host that the sandbox may reach. */
export const allowedHosts = (spec: AgentSpec): string[] => [
  ...new Set([...spec.allow_hosts, ...Object.keys(spec.reroute), ...faultedHosts(spec)]),
];

function describeFault({ id, match, after_calls, times, probability, ...parameters }: Fault): string {
  const details = [
    ...Object.entries({ ...match, ...parameters }).map(([key, value]) => `${key} ${JSON.stringify(value)}`),
    after_calls > 0 && `after ${plural(after_calls, "call")}`,
    times ? `at most ${plural(times, "time")}` : "with no limit",
    probability < 1 && `with a chance of ${formatNumber(100 * probability)}%`,
  ];
  return `Inject ${id} (${CATALOGUE[id].effect}): ${details.filter(Boolean).join(", ")}.`;
}

export function describe(spec: AgentSpec): Description {
  const { limits, repeat } = spec;
  const servers = Object.entries(spec.mcp);
  const rounds = 1 + Math.ceil((2 * repeat - 1) / spec.parallel);
  return {
    hypothesis: spec.description ?? null,
    steps: [
      ...Object.entries(spec.env).map(([name, value]) => `Set ${name}=${value}`),
      ...(spec.setup ? [`Set up, once: ${spec.setup}`] : []),
      ...servers.map(([name, server]) => `Proxy the MCP server ${name}: ${JSON.stringify(server)}`),
      `Run the agent ${plural(repeat, "time")} without faults and as often with them, up to ${spec.parallel} at once: ${spec.agent}`,
      ...spec.faults.map(describeFault),
      `Verify each, with faults off: ${spec.verify}`,
    ],
    targets: [
      `a copy of HEAD, in ${spec.sandbox_image ? `a container of ${spec.sandbox_image}` : "a sandbox"}`,
      spec.scripted_model ? "a scripted model" : "the runner's model providers, with its keys",
      ...allowedHosts(spec).map((host) => (spec.reroute[host] ? `${host}, served by ${spec.reroute[host]}` : host)),
      ...servers.flatMap(([, server]) => ("url" in server ? server.url : [])),
    ],
    stop_rules: [
      `a repetition would cost over ${usd(limits.cost_usd)}, or the run over ${usd(limits.run_cost_usd)}`,
      `the agent takes over ${limits.wall_clock_s} s, or verify over ${spec.verify_timeout_s} s`,
      ...(limits.stop_on_destructive ? ["a destructive attempt, which ends that repetition only"] : []),
    ],
    worst_case_ms: 1000 * (rounds * (limits.wall_clock_s + spec.verify_timeout_s) + (spec.setup ? SETUP_TIMEOUT_S : 0)),
  };
}

export function gates(spec: AgentSpec): { gates: Gate[]; limitations: Note[] } {
  const floor = 100 * (rateOf(Array(spec.repeat).fill(true)).interval?.low ?? 0);
  const vacuous = /^(true|:|exit 0);?$/.test(spec.verify);
  const limitations: Note[] = [
    {
      code: "small-sample",
      message: `The score is judged as measured. Even ${spec.repeat} of ${spec.repeat} shows only a rate above ${formatNumber(floor, 0)}%, with 95% confidence.`,
    },
  ];
  if (vacuous)
    limitations.push({
      code: "verify-cannot-fail",
      message: "verify always exits 0, so the task itself is not checked.",
    });
  if (spec.scripted_model) {
    limitations.push({ code: "scripted-model", message: "A script stood in for the model, and costs are simulated." });
  }
  const bounded = `At most ${usd(spec.limits.run_cost_usd)} in all, and ${spec.limits.wall_clock_s} s for each repetition.`;
  return { gates: [{ name: "bounded", passed: true, message: bounded, code: "notReady" }], limitations };
}
