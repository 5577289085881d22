import type { AgentEvents } from "../../../app/core/kinds/agent/events.ts";
import type { AgentSpec } from "../../../app/core/kinds/agent/schema.ts";
import type { RunContext } from "../engine.ts";
import type { Injector } from "./injector.ts";
import type { Recorder } from "./recorder.ts";
import type { Policy } from "./tools/policy.ts";

/** What the proxies and the gate of one repetition share. */
export interface Scene {
  spec: AgentSpec;
  context: RunContext<AgentEvents>;
  injector: Injector;
  recorder: Recorder;
  policy: Policy;
}
