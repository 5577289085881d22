import type { Direction } from "../../../app/core/faults/index.ts";
import type { Framing } from "../../http/framer.ts";
import { Call } from "../call.ts";
import type { ArmedAs } from "../effects/effect.ts";
import type { Visit } from "../visit.ts";
import type { RequestHead } from "./head.ts";

export class HttpCall extends Call {
  responseFraming: Framing = 0;
  /** The fault that answers in the upstream's place. */
  answeredBy: ArmedAs<"error"> | undefined;

  constructor(
    visit: Visit,
    readonly request: RequestHead,
  ) {
    super(visit, request);
  }

  /** Null when it is not stated in advance. */
  bodyLength(direction: Direction): number | null {
    const framing = direction === "to-client" ? this.responseFraming : this.request.framing;
    return typeof framing === "number" ? framing : null;
  }
}
