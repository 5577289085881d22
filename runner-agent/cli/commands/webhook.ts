import type { Topic } from "../../../app/store/schema.ts";
import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { wordsFlag } from "../options.ts";
import { idParam, pageQuery, printPage, when } from "../team.ts";

const webhookParam = (id?: string) => idParam(id, "wh", "webhook list");

export const create: Handler = ({ args: [url = ""], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const topics = flags.topic ? (wordsFlag(flags.topic) as Topic[]) : undefined;
    const made = await unwrap(
      api.v1.webhooks.$post({ json: { url, topics, format: flags.format as "json" | "slack" } }),
    );
    const sent = `${made.webhook_id} sends ${made.topics.join(", ")} to ${made.origin}.`;
    out.result(made, `${sent}\nIts signing secret, shown only this once: ${made.secret}`);
    return 0;
  });

export const list: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) =>
    printPage(out, await unwrap(api.v1.webhooks.$get({ query: pageQuery(flags) })), {
      Webhook: (hook) => hook.webhook_id,
      To: (hook) => hook.origin,
      Format: (hook) => hook.format,
      Topics: (hook) => hook.topics.join(", "),
    }),
  );

export const deliveries: Handler = ({ args: [id], flags, out }) =>
  withControlPlane(flags, async ({ api }) =>
    printPage(
      out,
      await unwrap(api.v1.webhooks[":id"].deliveries.$get({ ...webhookParam(id), query: pageQuery(flags) })),
      {
        Time: (each) => when(each.created_at),
        Topic: (each) => each.topic,
        State: (each) => each.status,
        Attempts: (each) => String(each.attempts),
        "Last error": (each) => each.last_error ?? "",
      },
    ),
  );

export const remove: Handler = ({ args: [id], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    out.result(await unwrap(api.v1.webhooks[":id"].$delete(webhookParam(id))), `${id} is deleted.`);
    return 0;
  });
