import { renderScope } from "../../../app/report/terminal.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { printFailure } from "../failure.ts";
import { screen } from "../output.ts";
import { stopSignal } from "../signals.ts";
import { openFile, readSource } from "../study-file.ts";
import { submit } from "../submit.ts";

const scope: Handler = ({ args: [source = ""], flags, out }) =>
  withControlPlane(flags, async (plane) => {
    const file = await openFile(source, await readSource(source, flags), flags);
    const study = await submit(file, { plane, flags, out, signal: stopSignal(out) });
    if (study) out.result(study, renderScope(study, screen()));
    return 0;
  }).catch((error) => printFailure(error, out, source));
export default scope;
