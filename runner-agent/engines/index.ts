import type { KindName } from "../../app/core/plan.ts";
import type { Engine, Frontend } from "./engine.ts";

// Loaded on demand, so that a command pays only for the kind that it meets.
const ENGINES: Record<KindName, () => Promise<{ engine: unknown }>> = {
  service: () => import("./service/engine.ts"),
  experiment: () => import("./experiment/engine.ts"),
  agent: () => import("./agent/engine.ts"),
  azure: () => import("./azure/engine.ts"),
};

const FRONTENDS: Record<KindName, () => Promise<{ frontend: unknown }>> = {
  service: () => import("./service/frontend.ts"),
  experiment: () => import("./experiment/frontend.ts"),
  agent: () => import("./agent/frontend.ts"),
  azure: () => import("./azure/frontend.ts"),
};

export const loadEngine = async (kind: KindName) => (await ENGINES[kind]()).engine as Engine;
export const loadFrontend = async (kind: KindName) => (await FRONTENDS[kind]()).frontend as Frontend;
