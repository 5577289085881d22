import type { FaultProxy, ProxyOptions } from "./types.ts";

export async function startProxy(_options: ProxyOptions): Promise<FaultProxy> {
  throw new Error("The fault proxy is not built yet.");
}
