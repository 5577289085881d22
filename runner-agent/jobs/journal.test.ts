import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../../test/support/cli.ts";
import { openJournal } from "./journal.ts";

test.each([
  ["a torn line", '{"n"'],
  ["the zeros of a power cut", '{"\0\0\0":2}\n{"n":3}\n'],
])("a journal goes on from its last whole line before %s", (_, damage) => {
  const journal = openJournal(join(project({ journal: `{"n":1}\n${damage}` }).dir, "journal"));
  expect(journal.earlier).toEqual([{ n: 1 }]);
  journal.append({ n: 2 });
  expect(journal.read()).toEqual([{ n: 1 }, { n: 2 }]);
  journal.close();
});
