import { table } from "../../../app/report/terminal.ts";
import { formatTime } from "../../../app/report/words.ts";
import { unwrap } from "../../jobs/client.ts";
import { listFlag } from "../../list-flag.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { wholeFlag } from "../options.ts";
import { runTable, stateOf } from "../records.ts";

const list: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const query = { limit: String(wholeFlag(flags, "limit", 1, 200) ?? 20), cursor: listFlag(flags.cursor)[0] };
    const print = (page: { items: unknown[]; next_cursor: string | null }, text: string) => {
      const more = page.next_cursor ? `\nFor older ones, add --cursor ${page.next_cursor}` : "";
      out.result(page, page.items.length > 0 ? text + more : "There is nothing yet. Try: shakedown demo");
      return 0;
    };
    if (flags.runs) {
      const page = await unwrap(api.v1.runs.$get({ query }));
      return print(page, runTable(page.items));
    }
    const page = await unwrap(api.v1.studies.$get({ query }));
    const rows = page.items.map(({ study_id, name, kind, author, created_at, latest_run: run }) => [
      ...[study_id, name, kind, author, formatTime(created_at)],
      run ? stateOf(run) : "not run",
    ]);
    return print(page, table(["Study", "Name", "Kind", "Author", "Scoped", "Latest run"], rows));
  });
export default list;
