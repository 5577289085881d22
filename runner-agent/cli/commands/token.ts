import type { Role } from "../../../app/store/schema.ts";
import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { durationFlag, idParam, pageQuery, printPage, when } from "../team.ts";

export const create: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api, server }) => {
    const expires_in_ms = durationFlag("expires", flags.expires);
    const made = await unwrap(
      api.v1.tokens.$post({ json: { name: String(flags.name), role: flags.role as Role, expires_in_ms } }),
    );
    const place = server ?? "a server on this Shakedown home";
    out.say(`Made ${made.token_id} for ${made.name}, as ${made.role} on ${place}. It is shown only this once.`);
    out.result(made, made.token);
    return 0;
  });

export const list: Handler = ({ flags, out }) =>
  withControlPlane(flags, async ({ api }) =>
    printPage(out, await unwrap(api.v1.tokens.$get({ query: pageQuery(flags) })), {
      Token: (token) => token.token_id,
      Name: (token) => token.name,
      Role: (token) => token.role,
      Created: (token) => when(token.created_at),
      Expires: (token) => when(token.expires_at),
      Revoked: (token) => when(token.revoked_at),
    }),
  );

export const revoke: Handler = ({ args: [id], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const token = await unwrap(api.v1.tokens[":id"].$delete(idParam(id, "tok", "token list")));
    out.result(token, `${id}, a token of ${token.name}, is revoked.`);
    return 0;
  });
