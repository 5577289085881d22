import type { Frontend } from "../engine.ts";

export const frontend: Frontend = {};
