import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { sha256 } from "./hash.ts";

/** Numbers from 0 up to 1. Each `stream` of a seed is its own sequence, so one drawer never shifts another's. */
export function seeded(seed: number, stream: string): () => number {
  const generator = xoroshiro128plus(Number.parseInt(sha256(`${seed}/${stream}`).slice(0, 8), 16) | 0);
  generator.jump();
  return () => uniformFloat64(generator);
}
