import { LEASE_MS } from "../../../app/core/protocol.ts";
import { recover, recoverAbandoned } from "../../jobs/recover.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";

const recoverRun: Handler = async ({ args: [folder = ""] }) => {
  // The undo comes first, and waits for no database or network.
  const state = await recover(folder, null, AbortSignal.abort());
  if (!state?.job) return 0;
  await withControlPlane({ server: state.server ?? "" }, (plane) =>
    recoverAbandoned(plane, AbortSignal.timeout(LEASE_MS / 2)),
  );
  return 0;
};
export default recoverRun;
