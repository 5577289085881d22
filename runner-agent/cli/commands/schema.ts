import { suggest } from "../../../app/core/conform.ts";
import { KIND_NAMES } from "../../../app/core/plan.ts";
import type { Handler } from "../command.ts";
import { usage } from "../failure.ts";
import { studySchema } from "../json-schema.ts";

const schema: Handler = async ({ args: [written], out }) => {
  const kind = KIND_NAMES.find((name) => name === written);
  if (written && !kind) throw usage(`"${written}" is not a kind of study.${suggest(written, KIND_NAMES)}`);
  const json = studySchema(kind);
  out.result(json, JSON.stringify(json, null, 2));
  return 0;
};

export default schema;
