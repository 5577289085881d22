import { expect, test } from "vitest";
import { project } from "../../../test/support/cli.ts";
import { findVerifier } from "./verifier.ts";

const FILES = {
  "check.sh": "",
  "ci/verify.py": "",
  "expected.txt": "",
  "src/app.js": "",
  Makefile: "",
  "package.json": { scripts: { test: "npm run check", check: "sh check.sh", start: "node src/app.js" } },
};

test.each([
  ["bash -e check.sh", ["check.sh"]],
  ["sh -c './check.sh src/app.js'", ["check.sh"]],
  ["cd ci && python3 verify.py", ["ci/verify.py"]],
  ['python3 "$STUDY_FOLDER/verify.py"', ["ci/verify.py"]],
  ["npm test", ["check.sh"]],
  ["make check", ["Makefile"]],
  ["diff src/app.js expected.txt", ["expected.txt"]],
  ["grep -q fixed src/app.js && npm ls lodash && node new.js", []],
])("the verifier of %j is %j", (verify, own) => {
  const template = { path: project(FILES).dir, tracked: Object.keys(FILES) };
  expect(findVerifier({ verify }, template, "/workspace/ci").own).toEqual(own);
});
