import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { pageQuery, printPage, textFlag, when } from "../team.ts";

const audit: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const filters = {
      person: textFlag(flags.person),
      action: textFlag(flags.action),
      subject: textFlag(flags.subject),
    };
    return printPage(out, await unwrap(api.v1.audit.$get({ query: { ...pageQuery(flags), ...filters } })), {
      Time: (entry) => when(entry.at),
      Person: (entry) => entry.person,
      Action: (entry) => entry.action,
      Subject: (entry) => entry.subject ?? "",
      Detail: (entry) =>
        Object.entries(entry.detail)
          .flatMap(([key, value]) => (value === null ? [] : `${key}: ${value}`))
          .join("; "),
    });
  });
export default audit;
