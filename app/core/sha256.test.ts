import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256 as native } from "../entry/sha256.ts";
import { sha256 as portable } from "./sha256.ts";

test("every runtime gives the same hash, for half a surrogate pair too", () => {
  const text = fc.array(fc.integer({ min: 0, max: 0xffff })).map((units) => String.fromCharCode(...units));
  fc.assert(
    fc.property(text, (each) => native(each) === portable(each)),
    { seed: 1 },
  );
  expect(native("abc")).toBe("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
});
