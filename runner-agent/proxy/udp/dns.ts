import type { FaultOf } from "../../../app/core/faults/index.ts";

export interface Question {
  /** In lower case, with no final dot. */
  name: string;
  type: number;
  /** The offset just past it. */
  end: number;
}

const HEADER_BYTES = 12;
const [A, AAAA] = [1, 28];
const RESPONSE_CODES: Partial<Record<FaultOf<"dns">["case"], number>> = { "serv-fail": 2, "nx-domain": 3, refused: 5 };

/** The question of a standard DNS query (RFC 1035, section 4.1), or null for any other datagram. */
export function readQuestion(query: Buffer): Question | null {
  if (query.length < HEADER_BYTES || query.readUInt8(2) & 0xf8 || query.readUInt16BE(4) !== 1) return null;
  const labels = [];
  let at = HEADER_BYTES;
  for (let length = query[at]; length !== 0; length = query[at]) {
    if (length === undefined || length > 63 || at > HEADER_BYTES + 255) return null;
    labels.push(query.toString("latin1", at + 1, at + 1 + length));
    at += 1 + length;
  }
  if (at + 5 > query.length) return null;
  return { name: labels.join(".").toLowerCase(), type: query.readUInt16BE(at + 1), end: at + 5 };
}

export function forgeAnswer(query: Buffer, question: Question, how: FaultOf<"dns">["case"], random: () => number) {
  const record = how === "random-a" ? wrongAddress(question.type, random) : [];
  const answer = Buffer.concat([query.subarray(0, question.end), Buffer.from(record)]);
  // A response, maybe truncated, that repeats "recursion desired" and says "recursion available".
  answer[2] = 0x80 | (how === "truncated" ? 0x02 : 0) | (query.readUInt8(2) & 0x01);
  answer[3] = 0x80 | (RESPONSE_CODES[how] ?? 0);
  answer.fill(0, 6, HEADER_BYTES).writeUInt16BE(record.length > 0 ? 1 : 0, 6);
  return answer;
}

/** From the ranges kept for documentation, so that the client is never sent to a stranger's machine. */
function wrongAddress(type: number, random: () => number): number[] {
  if (type !== A && type !== AAAA) return [];
  const host = 1 + Math.floor(random() * 254);
  const address = type === A ? [203, 0, 113, host] : [0x20, 0x01, 0x0d, 0xb8, ...Array(11).fill(0), host];
  // A pointer to the question's name, the type, class IN, and 30 seconds to live.
  return [0xc0, HEADER_BYTES, 0, type, 0, 1, 0, 0, 0, 30, 0, address.length, ...address];
}
