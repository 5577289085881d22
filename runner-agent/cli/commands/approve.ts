import { gateRefusal } from "../../../app/core/errors.ts";
import { parseDuration } from "../../../app/core/units.ts";
import { renderScope } from "../../../app/report/terminal.ts";
import { unwrap } from "../../jobs/client.ts";
import { listFlag } from "../../list-flag.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { usage } from "../failure.ts";
import { wholeFlag } from "../options.ts";
import { fetchStudy, idOf } from "../records.ts";

const approve: Handler = ({ args: [study = ""], flags, out }) =>
  withControlPlane(flags, async (plane) => {
    const id = idOf(study, "st");
    const phrases = listFlag(flags.consent);
    if (phrases.length === 0) {
      out.say(renderScope(await fetchStudy(plane, id)));
      throw gateRefusal("consent", "Nothing was approved. Read the plan, then give its phrase with --consent.");
    }
    const lasts = flags.expires === undefined ? undefined : parseDuration(String(flags.expires));
    if (lasts === null)
      throw usage(`--expires takes a duration with a unit, such as 2h or 30d, not "${flags.expires}".`);
    const terms = { runs: wholeFlag(flags, "runs"), expires_in_ms: lasts, branch: listFlag(flags.branch)[0] };
    const given = [];
    for (const phrase of phrases) {
      given.push(
        await unwrap(plane.api.v1.studies[":id"].consents.$post({ param: { id }, json: { phrase, ...terms } })),
      );
    }
    out.result(given[0], `Approved until ${given[0]?.expires_at}. Start it with: shakedown run ${id}`);
    return 0;
  });
export default approve;
