import type { Kind } from "../../kind.ts";

export const service = {} as Kind;
