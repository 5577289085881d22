import type { KindFlag } from "../engine.ts";

export const flags: KindFlag[] = [];
