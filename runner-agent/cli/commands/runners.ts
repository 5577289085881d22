import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { pageQuery, printPage, when } from "../team.ts";

const runners: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) =>
    printPage(out, await unwrap(api.v1.runners.$get({ query: pageQuery(flags) })), {
      Runner: (runner) => runner.name,
      State: (runner) => runner.status,
      Labels: (runner) => runner.labels.join(", "),
      Kinds: (runner) => runner.kinds.join(", "),
      Version: (runner) => runner.version,
      Seen: (runner) => when(runner.seen_at),
      Runs: (runner) => runner.runs.join(", "),
    }),
  );
export default runners;
