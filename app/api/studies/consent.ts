import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { ConsentRequest } from "../../core/consent.ts";
import { giveConsent, revokeConsents } from "../../store/consents.ts";
import { getStudy } from "../../store/studies.ts";
import { access, body, json, params, problems, router } from "../router.ts";
import { Consent, consentView } from "../views.ts";

const give = createRoute({
  method: "post",
  path: "/studies/{id}/consents",
  summary: "Approve a study that someone else wrote",
  ...access("approver"),
  request: { params, body: body(ConsentRequest) },
  responses: { 201: json(Consent, "The consent"), ...problems },
});

const revoked = { 200: json(z.object({ items: z.array(Consent) }), "The consents, now revoked"), ...problems };

const revokeAll = createRoute({
  method: "delete",
  path: "/studies/{id}/consents",
  summary: "Revoke every consent that covers a study",
  ...access("approver"),
  request: { params },
  responses: revoked,
});

const revokeOne = createRoute({
  method: "delete",
  path: "/studies/{id}/consents/{consent}",
  summary: "Revoke one consent",
  ...access("approver"),
  request: { params: params.extend({ consent: z.string().max(100) }) },
  responses: revoked,
});

export const consent = router()
  .openapi(give, async (c) => {
    const study = await getStudy(c.var.call, c.req.valid("param").id);
    return c.json(consentView(await giveConsent(c.var.call, study, c.req.valid("json"))), 201);
  })
  .openapi(revokeAll, async (c) => {
    const study = await getStudy(c.var.call, c.req.valid("param").id);
    return c.json({ items: (await revokeConsents(c.var.call, study)).map(consentView) }, 200);
  })
  .openapi(revokeOne, async (c) => {
    const { id, consent } = c.req.valid("param");
    const study = await getStudy(c.var.call, id);
    return c.json({ items: (await revokeConsents(c.var.call, study, consent)).map(consentView) }, 200);
  });
