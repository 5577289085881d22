import { tidy } from "../../units.ts";

const ISO = /^P(?=.)(?:(\d+)D)?(?:T(?=.)(?:(\d+(?:\.\d+)?)H)?(?:(\d+(?:\.\d+)?)M)?(?:(\d+(?:\.\d+)?)S)?)?$/i;
const CLOCK = /^(?:(\d+)\.)?(\d+):(\d\d):(\d\d(?:\.\d+)?)$/;

function milliseconds(shape: RegExp, text: string): number | null {
  const parts = text.length > 64 ? null : shape.exec(text.trim());
  return parts && tidy([864e5, 36e5, 6e4, 1e3].reduce((sum, unit, at) => sum + unit * Number(parts[at + 1] ?? 0), 0));
}

/** Milliseconds in `PT5M`. Months and years have no fixed length, and give null like any other text. */
export const isoDuration = (text: string): number | null => milliseconds(ISO, text);

/** Milliseconds in `00:05:00`, as execution plans write them. */
export const clockDuration = (text: string): number | null => milliseconds(CLOCK, text) ?? isoDuration(text);
