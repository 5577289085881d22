import { closeSync, fdatasyncSync, fsyncSync, openSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** A private file of JSON lines that only grows. Opening one reads what an earlier process left in it. */
export function openJournal<Line>(path: string) {
  const file = openSync(path, "a", 0o600);
  const stored = readFileSync(path);
  // A crash can tear the last line, which nobody was told had been written.
  const whole = stored.subarray(0, stored.lastIndexOf("\n") + 1);
  if (whole.length < stored.length) truncateSync(path, whole.length);
  let listed = false;

  return {
    earlier: String(whole)
      .split("\n")
      .slice(0, -1)
      .map((line): Line => JSON.parse(line)),
    /** It survives the death of this process. Returns its size. */
    append(line: Line): number {
      const text = `${JSON.stringify(line)}\n`;
      writeFileSync(file, text);
      return Buffer.byteLength(text);
    },
    /** What was appended now survives a power cut too. */
    sync(): void {
      fdatasyncSync(file);
      if (listed) return;
      const folder = openSync(dirname(path), "r");
      fsyncSync(folder);
      closeSync(folder);
      listed = true;
    },
    close: () => closeSync(file),
  };
}
