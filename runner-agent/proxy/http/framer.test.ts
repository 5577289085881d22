import fc from "fast-check";
import { expect, it } from "vitest";
import { BadMessage, Framer } from "../../http/framer.ts";
import { RequestHead, ResponseHead } from "./head.ts";

/** Feeds a stream of requests in pieces of the given sizes. */
function frame(text, sizes = [Infinity]) {
  const result = { bodies: [], passed: "", refused: null };
  let body = "";
  const framer = new Framer({
    head: (head) => new RequestHead(head).framing,
    span(bytes, from, to, part) {
      result.passed += bytes.toString("latin1", from, to);
      if (part === "data") body += bytes.toString("latin1", from, to);
    },
    end() {
      result.bodies.push(body);
      body = "";
    },
  });
  const bytes = Buffer.from(text, "latin1");
  try {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      at += framer.feed(bytes.subarray(at, at + sizes[turn % sizes.length]));
    }
  } catch (error) {
    if (!(error instanceof BadMessage)) throw error;
    result.refused = error.message;
  }
  return result;
}

const bodyText = fc.string({
  unit: fc.constantFrom("a", "0", "\r", "\n", "\xff", "GET / HTTP/1.1\r\n\r\n"),
  minLength: 1,
});
const message = fc
  .tuple(
    fc.array(bodyText, { maxLength: 4 }),
    fc.boolean(),
    fc.constantFrom("", ";a=b"),
    fc.constantFrom("", "Sum: 1\r\n"),
  )
  .map(([parts, chunked, extension, trailer]) => {
    const body = parts.join("");
    const chunks = parts.map((part) => `${part.length.toString(16)}${extension}\r\n${part}\r\n`).join("");
    const rest = chunked
      ? `transfer-encoding: gzip, Chunked\r\n\r\n${chunks}0\r\n${trailer}\r\n`
      : `CONTENT-LENGTH:\t${body.length} \r\n\r\n${body}`;
    return { body, text: `POST /a?b HTTP/1.1\r\nX-Content-Length: 9\r\n${rest}` };
  });
const messages = fc.array(message, { minLength: 1, maxLength: 4 });
const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });

it("finds every message and passes every byte, however the stream is split", () => {
  const property = fc.property(messages, sizes, (all, split) => {
    const text = all.map(({ text }) => text).join("");
    expect(frame(text, split)).toEqual({ bodies: all.map(({ body }) => body), passed: text, refused: null });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("reads a damaged stream in one way, however it is split, and throws only BadMessage", () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(2),
    fc.constantFrom("", "\r", "\n", "\r\n", " ", ":", "\0", "9", "-", "\xa0"),
  );
  const property = fc.property(
    messages,
    fc.array(damage, { minLength: 1, maxLength: 3 }),
    sizes,
    (all, edits, split) => {
      let text = all.map(({ text }) => text).join("");
      for (const [place, cut, added] of edits) {
        const at = place % text.length;
        text = text.slice(0, at) + added + text.slice(at + cut);
      }
      expect(frame(text, split)).toEqual(frame(text));
    },
  );
  fc.assert(property, { seed: 2, numRuns: 3000 });
});

it.each([
  "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
  "Content-Length: 1\r\nContent-Length: 1\r\n\r\n",
  "Content-Length: 1, 1\r\n\r\n",
  "Content-Length: +1\r\n\r\n",
  "Content-Length: 99999999999999999999\r\n\r\n",
  "Content-Length : 1\r\n\r\n",
  "A: b\r\n Content-Length: 1\r\n\r\n",
  "A: b\rContent-Length: 1\r\n\r\n",
  "A: b\nContent-Length: 1\r\n\r\n",
  "Transfer-Encoding: chunked, gzip\r\n\r\n",
  "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n",
  "Transfer-Encoding: chunked\xa0\r\n\r\n",
  "Transfer-Encoding:\r\n\r\n",
  "Transfer-Encoding: chunked\r\n\r\n0x1\r\n",
  "Transfer-Encoding: chunked\r\n\r\n1\na\r\n",
  "Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n",
  "Transfer-Encoding: chunked\r\n\r\n0\r\nno colon\r\n\r\n",
])("refuses %j", (rest) => {
  expect(frame(`POST / HTTP/1.1\r\n${rest}`)).toMatchObject({ bodies: [], refused: expect.any(String) });
});

it("frames a response by its status and the request's method", () => {
  const framing = (method, line, fields = "Content-Length: 5\r\n") =>
    new ResponseHead(`HTTP/1.1 ${line}\r\n${fields}\r\n`).framingFor(method);
  const got = [framing("GET", "200"), framing("HEAD", "200 OK"), framing("GET", "304 "), framing("GET", "200 OK", "")];
  expect(got).toEqual([5, 0, 0, "until-close"]);
});
