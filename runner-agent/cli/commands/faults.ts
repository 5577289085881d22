import { faultTypesFor } from "../../../app/core/faults/index.ts";
import { CATALOGUE } from "../../../app/core/kinds/agent/catalogue.ts";
import { type FaultId, parametersOf } from "../../../app/core/kinds/agent/faults.ts";
import type { Handler } from "../command.ts";

const faults: Handler = async ({ out }) => {
  const agent = Object.entries(CATALOGUE).map(([id, entry]) => ({
    id,
    injectors: entry.channels,
    class: entry.class,
    parameters: parametersOf(id as FaultId),
    effect: entry.effect,
  }));
  const network = Object.fromEntries((["tcp", "http", "udp"] as const).map((name) => [name, faultTypesFor(name)]));
  const text = [
    "Agent studies (docs/agent-faults.md). Each takes match, after_calls, times and probability.",
    ...agent.map(({ id, injectors, parameters, ...fault }) => {
      const keys = parameters.length > 0 ? ` (${parameters.join(", ")})` : "";
      return `  ${id.padEnd(26)}${injectors.join(", ").padEnd(11)}${fault.class.padEnd(11)}${fault.effect}${keys}`;
    }),
    "",
    "Service studies (docs/faults.md), by the proxy's protocol.",
    ...Object.entries(network).map(([protocol, types]) => `  ${protocol.padEnd(6)}${types.join(", ")}`),
    "  and, with no proxy: kill, restart, pause, command",
  ];
  out.result({ faults: agent, network }, text.join("\n"));
  return 0;
};

export default faults;
