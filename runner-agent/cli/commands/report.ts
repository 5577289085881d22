import { type Format, render } from "../../../app/report/render.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { screen } from "../output.ts";
import { consentsOf, fetchReport } from "../records.ts";

const report: Handler = ({ args: [id = ""], flags, out }) =>
  withControlPlane(flags, async (plane) => {
    const found = await fetchReport(plane, id, out.say);
    const format = (flags.format ?? (out.agent ? "json" : "text")) as Format;
    const consents = format === "json" ? [] : await consentsOf(plane, found);
    const content = await render(found, format, { ...(out.agent ? {} : screen()), consents });
    out.result(format === "json" ? found : { format, content }, content);
    return 0;
  });
export default report;
