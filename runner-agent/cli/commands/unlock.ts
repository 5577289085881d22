import { plainLine } from "../../../app/report/terminal.ts";
import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { idOf } from "../records.ts";
import { printPage } from "../team.ts";

const unlock: Handler = ({ args: [id], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    if (id === undefined) {
      return printPage(out, await unwrap(api.v1.locks.$get()), {
        Lock: (run) => run.lock,
        "Held by": (run) => run.run_id,
        State: (run) => run.status,
        Runner: (run) => run.runner ?? "",
      });
    }
    const run = await unwrap(api.v1.runs[":id"].lock.$delete({ param: { id: idOf(id, "run") } }));
    out.result(run, plainLine(`${id} does not hold the lock "${run.lock}" any more.`));
    return 0;
  });
export default unlock;
