import type { IncomingMessage, ServerResponse } from "node:http";
import type { Json } from "../json.ts";
import type { OpenCall } from "../recorder.ts";
import type { Scene } from "../scene.ts";
import type { Protocol } from "./protocol.ts";

/** One model call on its way through the proxy. */
export interface Exchange extends Scene {
  protocol: Protocol;
  incoming: IncomingMessage;
  request: Json;
  response: ServerResponse;
  /** Aborts when the client has gone. */
  signal: AbortSignal;
  call: OpenCall;
}
