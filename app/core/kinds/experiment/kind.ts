import type { Kind } from "../../kind.ts";

export const experiment = {} as Kind;
