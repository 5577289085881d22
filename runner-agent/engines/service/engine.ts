import type { Engine } from "../engine.ts";

export const engine = {} as Engine;
