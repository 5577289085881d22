import { unwrap } from "../../jobs/client.ts";
import { listFlag } from "../../list-flag.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { idOf } from "../records.ts";

const cancel: Handler = ({ args: [id = ""], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const json = { reason: listFlag(flags.reason)[0] };
    const run = await unwrap(api.v1.runs[":id"].cancel.$post({ param: { id: idOf(id, "run") }, json }));
    const next = run.status === "stopping" ? `Its runner is lifting the faults. Check with: shakedown show ${id}` : "";
    out.result(run, `${id} is ${run.status}. ${next}`.trim());
    return 0;
  });
export default cancel;
