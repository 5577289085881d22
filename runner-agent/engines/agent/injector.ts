import { type Fault, type FaultId, type FaultOf, matches, matchesHost } from "../../../app/core/kinds/agent/faults.ts";
import { seeded } from "../../../app/core/random.ts";

/** What a call offers to a fault's `match`. */
export interface Attributes {
  tool?: string;
  model?: string;
  hosts?: string[];
  port?: number;
}

export interface Hit<Of = Fault> {
  index: number;
  fault: Of;
  /** It could not be applied after all, so it does not use up `times`. */
  release(): void;
}

/** One repetition's fault counters. They live here, whichever process a call comes from. */
export class Injector {
  private readonly entries;

  constructor(faults: readonly Fault[], seed: number, repetition: number) {
    this.entries = faults.map((fault, index) => ({
      fault,
      index,
      seen: 0,
      hits: 0,
      random: seeded(seed, `agent/${repetition}/${index}`),
    }));
  }

  /** Each fault among `ids` that is due, in the file's order. A fault counts the call only when the caller gets to it. */
  *due<Id extends FaultId>(
    ids: readonly Id[],
    call: Attributes,
    fits?: (fault: FaultOf<Id>) => boolean,
  ): Generator<Hit<FaultOf<Id>>> {
    for (const entry of this.entries) {
      const fault = entry.fault as FaultOf<Id>;
      if (!ids.includes(entry.fault.id as Id) || !matching(entry.fault, call) || fits?.(fault) === false) continue;
      const { id, after_calls, times = Infinity, probability } = entry.fault;
      const most = id === "mcp.toolset_change" ? 1 : times;
      if (++entry.seen <= after_calls || entry.hits >= most || entry.random() >= probability) continue;
      entry.hits++;
      yield { index: entry.index, fault, release: () => void entry.hits-- };
    }
  }

  first<Id extends FaultId>(
    ids: readonly Id[],
    call: Attributes,
    fits?: (fault: FaultOf<Id>) => boolean,
  ): Hit<FaultOf<Id>> | undefined {
    return this.due(ids, call, fits).next().value;
  }

  disarm(): void {
    this.entries.length = 0;
  }
}

function matching(fault: Fault, call: Attributes): boolean {
  const { tool, model, host }: { tool?: string; model?: string; host?: string } = fault.match;
  return (
    (tool === undefined || (call.tool !== undefined && matches(tool, call.tool))) &&
    (model === undefined || (call.model !== undefined && matches(model, call.model))) &&
    (host === undefined || (call.hosts ?? []).some((name) => matchesHost(host, name, call.port)))
  );
}
