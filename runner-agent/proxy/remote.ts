import type { FaultProxy, RemoteOptions } from "./types.ts";

export async function connectProxy(_options: RemoteOptions): Promise<FaultProxy> {
  throw new Error("The remote proxy client is not built yet.");
}
