import type { NetworkFaultType } from "../../../app/core/faults/index.ts";
import type { Armed } from "../armed.ts";
import { bandwidth } from "./bandwidth.ts";
import { blackhole, enterBlackhole } from "./blackhole.ts";
import { corrupt } from "./corrupt.ts";
import type { ArmedAs, Connection, Effect, Lane, MakeEffect } from "./effect.ts";
import { latency } from "./latency.ts";
import { limitData } from "./limit-data.ts";
import { lostReply } from "./lost-reply.ts";
import { refuse } from "./refuse.ts";
import { reset } from "./reset.ts";
import { slice } from "./slice.ts";
import { slowClose } from "./slow-close.ts";
import { stall } from "./stall.ts";
import { truncate } from "./truncate.ts";

/** `error` answers before a request enters a lane, and `loss` and `dns` are for datagrams. */
const EFFECTS: { [Type in NetworkFaultType]?: MakeEffect<Type> } = {
  latency,
  bandwidth,
  blackhole,
  reset,
  refuse,
  stall,
  lost_reply: lostReply,
  slice,
  limit_data: limitData,
  slow_close: slowClose,
  corrupt,
  truncate,
};

export function createEffect(armed: Armed, lane: Lane): Effect {
  return (EFFECTS[armed.fault.type] as MakeEffect<NetworkFaultType> | undefined)?.(armed, lane) ?? {};
}

/** What a fault does to a connection that it chooses, with no need of traffic. Null for most faults. */
export function onConnection(armed: Armed): ((link: Connection, hit: () => void) => void) | null {
  const { fault } = armed;
  if (!armed.perConnection || armed.matches) return null;
  if (fault.type === "blackhole" && (fault.discard || fault.close_after !== undefined)) {
    return (link, hit) => enterBlackhole(armed as ArmedAs<"blackhole">, link, hit);
  }
  if (fault.type !== "refuse") return null;
  return (link, hit) => {
    hit();
    link.reset();
  };
}
