import type { FileOptions } from "./file.ts";
import type { Database } from "./store.ts";

/** Opens a `file:` URL or a libSQL server's, loading only the driver that it needs. */
export async function openDatabase(url: string, authToken?: string, options?: FileOptions): Promise<Database> {
  if (url.startsWith("file:")) return (await import("./file.ts")).openFile(url, options);
  return (await import("./remote.ts")).openRemote(url, authToken);
}
