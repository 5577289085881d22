import {
  closeSync,
  fdatasync,
  fdatasyncSync,
  fsyncSync,
  openSync,
  readFileSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";

const linesOf = <Line>(bytes: Buffer): Line[] =>
  String(bytes)
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** A private file of JSON lines that only grows. Opening one reads what an earlier process left in it. */
export function openJournal<Line>(path: string) {
  const file = openSync(path, "a", 0o600);
  const stored = readFileSync(path);
  // A crash can tear the last line, and a power cut can leave zeros where lines had not been synced.
  const intact = stored.includes(0) ? stored.subarray(0, stored.indexOf(0)) : stored;
  const whole = intact.subarray(0, intact.lastIndexOf("\n") + 1);
  if (whole.length < stored.length) truncateSync(path, whole.length);
  let listed = false;

  return {
    earlier: linesOf<Line>(whole),
    /** Every line so far, read again from disk. */
    read: () => linesOf<Line>(readFileSync(path)),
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
    /** Syncs the lines without holding up the event loop. */
    syncSoon: () => promisify(fdatasync)(file),
    close: () => closeSync(file),
  };
}
