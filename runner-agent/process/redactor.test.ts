import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { capture } from "./capture.ts";
import { createRedactor } from "./redactor.ts";

function redactorOf(...secrets) {
  const redactor = createRedactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

const ENCODINGS = {
  raw: (text) => text,
  url: encodeURIComponent,
  path: encodeURI,
  form: (text) => new URLSearchParams({ "": text }).toString().slice(1),
  json: (text) => JSON.stringify(text).slice(1, -1),
  jsonTwice: (text) => JSON.stringify(JSON.stringify(text)).slice(3, -3),
  hex: (text) => Buffer.from(text).toString("hex"),
};

const secrets = fc
  .string({ unit: fc.constantFrom(..."abZ09 /+@:%&\"'\\\né😀"), minLength: 4, maxLength: 150 })
  .map((text) => `k${text}y`);

test.each(Object.keys(ENCODINGS))("a secret written as %s is masked whole", (name) => {
  fc.assert(
    fc.property(secrets, (secret) => {
      expect(redactorOf(secret).redact(`<${ENCODINGS[name](secret)}>`)).toBe("<***>");
    }),
    { seed: 6, numRuns: 40 },
  );
});

test("base64 is masked at every alignment, and when wrapped", () => {
  const secret = "correct horse battery staple ".repeat(5).trim();
  for (const lead of ["", "u:", "user"]) {
    const wrapped = Buffer.from(lead + secret)
      .toString("base64")
      .replace(/.{76}/g, "$&\n");
    expect(redactorOf(secret).redact(wrapped)).toMatch(/^.{0,6}\*\*\*.{0,4}$/);
  }
});

test("a URL's password, a bearer's token and one line of a key are secrets too", () => {
  const redactor = redactorOf("postgres://app:p%40ssw0rd@db/shop", "Bearer abc123xyz", "-----KEY\nAAAAB3NzaC1yc2E\n");
  expect(redactor.redact("p@ssw0rd abc123xyz AAAAB3NzaC1yc2E db")).toBe("*** *** *** db");
});

test("overlapping secrets leave nothing of either", () => {
  expect(redactorOf("abcdef", "defghi").redact("xabcdefghix")).toBe("x***x");
});

test("however a stream is split, it is redacted as if it came whole", () => {
  vi.useFakeTimers();
  fc.assert(
    fc.property(secrets, fc.integer({ min: 1, max: 300 }), fc.nat(3000), (secret, size, padding) => {
      const redactor = redactorOf(secret);
      const text = Object.values(ENCODINGS)
        .map((encode) => `${".".repeat(padding)}${encode(secret)}~`)
        .join("");
      const [stream, recorded] = [new PassThrough(), []];
      const finish = capture(redactor, (part) => recorded.push(part)).follow(stream);
      const chars = [...text];
      for (let at = 0; at < chars.length; at += size) {
        stream.emit("data", chars.slice(at, at + size).join(""));
        vi.runAllTimers();
      }
      expect(finish()).toBe(text);
      expect(recorded.join("").replace(/\*+/g, "*")).toBe(redactor.redact(text).replace(/\*+/g, "*"));
    }),
    { seed: 7, numRuns: 20 },
  );
  vi.useRealTimers();
});

test("a flood is cut with a marker, and never through a secret", () => {
  const secret = "hunter2hunter3";
  const [redactor, stream, recorded] = [redactorOf(secret), new PassThrough(), []];
  const output = capture(redactor, (part) => recorded.push(part));
  const finish = output.follow(stream);
  for (let count = 0; count < 2000; count++) stream.emit("data", `${secret} `.repeat(100));
  for (const text of [redactor.redact(finish()), recorded.join("")])
    expect(text).toMatch(/^[* ]+\n\[output cut at .*\]\n$/);
  expect(output.tail()).toMatch(/^[* ]+$/);
});
