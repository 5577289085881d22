import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { fetchBundle } from "../records.ts";

const exportRun: Handler = ({ args: [id = ""], flags, out }) =>
  withControlPlane(flags, async (plane) => {
    const bundle = await fetchBundle(plane, id);
    out.result(bundle, out.agent ? "" : JSON.stringify(bundle));
    return 0;
  });
export default exportRun;
