import { plural } from "../../../app/core/units.ts";
import { plainLine } from "../../../app/report/terminal.ts";
import { readBundle } from "../bundle-file.ts";
import type { Handler } from "../command.ts";

const verify: Handler = async ({ args: [path = ""], out }) => {
  const { report, events } = await readBundle(path);
  const { study_id, run_id, plan_hash, outcome, verdict } = report;
  const lines = [
    `Verified: the report follows from plan ${plan_hash} and its ${plural(events, "event")}.`,
    `${outcome}: ${verdict}`,
  ];
  out.result({ valid: true, study_id, run_id, plan_hash, events, outcome, verdict }, lines.map(plainLine).join("\n"));
  return 0;
};
export default verify;
