import fc from "fast-check";
import { expect, test } from "vitest";
import { BodySearch } from "./body.ts";
import { ReplyReader } from "./reply.ts";

/** Feeds `text` in pieces of the given sizes, through a buffer that holds stale bytes past each piece. */
function feed(text, sizes = [text.length], bodiless = false, search = null) {
  const reader = new ReplyReader();
  reader.begin(bodiless, search);
  const states = [];
  for (let [at, turn] = [0, 0]; at < text.length; turn++) {
    const piece = text.slice(at, at + sizes[turn % sizes.length]);
    states.push(reader.push(Buffer.from(`${piece}\r\n\r\n0\r\n\r\n`, "latin1"), piece.length));
    at += piece.length;
  }
  return { states, state: reader.state, status: reader.status, reusable: reader.reusable };
}

const part = fc.string({ unit: fc.constantFrom("a", "0", "\r\n", "\xff", "content-length: 3"), minLength: 1 });

test("a reply ends at its last byte, however it is framed and split", () => {
  const shape = fc.record({
    parts: fc.array(part),
    chunked: fc.boolean(),
    hints: fc.constantFrom("", "HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"),
    padding: fc.nat(3000),
    trailer: fc.constantFrom("", "X-Sum: 1\r\n"),
    status: fc.constantFrom(200, 302, 404, 503),
    sizes: fc.array(fc.integer({ min: 1, max: 2000 }), { minLength: 1 }),
  });
  const property = fc.property(shape, ({ parts, chunked, hints, padding, trailer, status, sizes }) => {
    const chunks = parts.map((text) => `${text.length.toString(16)};x=1\r\n${text}\r\n`).join("");
    const rest = chunked
      ? `Transfer-Encoding: gzip, Chunked\r\n\r\n${chunks}0\r\n${trailer}\r\n`
      : `Content-Length:${parts.join("").length}\r\n\r\n${parts.join("")}`;
    const head = `${hints}HTTP/1.1 ${status} X\r\nX-Content-Length: 9\r\nX-Pad: ${"p".repeat(padding)}\r\n`;
    for (const split of [sizes, [1]]) {
      const search = new BodySearch({ contains: [Buffer.from("a0\r\n")], lacks: [] });
      feed(head + rest, split, false, search);
      expect(search.satisfied).toBe(parts.join("").includes("a0\r\n"));
      const { states, ...end } = feed(head + rest, split);
      expect(end).toEqual({ state: "done", status, reusable: true });
      expect(states.indexOf("done")).toBe(states.length - 1);
    }
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["HTTP/1.1 204 No Content\r\n\r\n", { state: "done", reusable: true }],
  ["HTTP/1.1 304\r\nContent-Length: 50\r\n\r\n", { state: "done", reusable: true }],
  ["HTTP/1.1 101 Switching\r\n\r\n", { state: "done", reusable: false }],
  ["HTTP/1.0 200 OK\nContent-Length: 1\n\na", { state: "done", reusable: false }],
  ["HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 0\r\n\r\n", { state: "done", reusable: true }],
  ["HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nab", { state: "done", reusable: false }],
  ["HTTP/1.1 200 OK\r\n\r\nabc", { state: "until-close" }],
  ["HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", { state: "invalid" }],
  ["HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", { state: "invalid" }],
  ["HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nab\r\n", { state: "invalid" }],
  ["HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n1 \na\n0\n\n", { state: "done", reusable: true }],
  ["SSH-2.0", { state: "invalid" }],
])("%j", (text, expected) => expect(feed(text)).toMatchObject(expected));

test("the reply to HEAD has no body, and an endless head is given up", () => {
  expect(feed("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", undefined, true).state).toBe("done");
  expect(feed(`HTTP/1.1 200 OK\r\nX: ${"a".repeat(300_000)}`, [65_536]).state).toBe("invalid");
});
