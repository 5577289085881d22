import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { idOf } from "../records.ts";
import { idParam, pageQuery, printPage, when } from "../team.ts";

export const create: Handler = ({ args: [study = ""], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const json = { study_id: idOf(study, "st"), cron: String(flags.cron), timezone: String(flags.timezone) };
    const made = await unwrap(api.v1.schedules.$post({ json }));
    out.result(made, `${made.schedule_id} first runs ${study} at ${when(made.next_at)}.`);
    return 0;
  });

export const list: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) =>
    printPage(out, await unwrap(api.v1.schedules.$get({ query: pageQuery(flags) })), {
      Schedule: (each) => each.schedule_id,
      Study: (each) => each.study_id,
      When: (each) => `${each.cron} ${each.timezone}`,
      Next: (each) => when(each.next_at),
      Last: (each) => each.last_error ?? each.last_run_id ?? "",
    }),
  );

export const remove: Handler = ({ args: [id], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    out.result(await unwrap(api.v1.schedules[":id"].$delete(idParam(id, "sch", "schedule list"))), `${id} is deleted.`);
    return 0;
  });
