import { hash } from "node:crypto";

/** What `#sha256` means on Node and Deno: see `imports` in package.json. */
export const sha256 = (text: string): string => hash("sha256", text);
