import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { durationFlag } from "../team.ts";

const prune: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const json = { older_than_ms: durationFlag("older-than", flags.olderThan) ?? 0, dry_run: flags.dryRun === true };
    const total = { runs: 0, studies: 0, dry_run: json.dry_run };
    for (let more = true; more; ) {
      const step = await unwrap(api.v1.prune.$post({ json }));
      total.runs += step.runs;
      total.studies += step.studies;
      more = step.more;
      out.say(`${total.runs} runs removed so far`, { transient: true });
    }
    out.result(total, `${json.dry_run ? "Would remove" : "Removed"} runs: ${total.runs}, studies: ${total.studies}.`);
    return 0;
  });
export default prune;
