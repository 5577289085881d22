import type { Kind } from "../../kind.ts";

export const azure = {} as Kind;
