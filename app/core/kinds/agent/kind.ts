import type { Kind } from "../../kind.ts";

export const agent = {} as Kind;
