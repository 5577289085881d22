export { connectProxy } from "./remote.ts";
export { startProxy } from "./start.ts";
export type * from "./types.ts";
