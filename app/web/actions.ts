import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { byId, read } from "./api.ts";
import { studyPage } from "./pages/study.ts";
import { runPath } from "./parts.ts";
import { closeSession, type Env, here, type Visit } from "./session.ts";

const HOUR_MS = 36e5;

const back = (c: Visit) => c.redirect(here(c), 303);
const reason = (c: Visit) => ({ reason: c.var.form.reason?.trim() || null });

/** Each form is one call to the API. */
export const actions = new Hono<Env>()
  .post("/sign-out", async (c) => {
    await closeSession(c);
    return c.redirect("/sign-in", 303);
  })
  .post("/halt", async (c) => {
    await read(c.var.api.halt.$put({ json: reason(c) }));
    return back(c);
  })
  .post("/resume", async (c) => {
    await read(c.var.api.halt.$delete());
    return back(c);
  })
  .post("/studies/:id/approve", async (c) => {
    const { phrase, runs, hours, branch } = c.var.form;
    const json = {
      phrase,
      runs: runs ? Number(runs) : undefined,
      expires_in_ms: hours ? Math.round(Number(hours) * HOUR_MS) : undefined,
      branch: branch?.trim() || undefined,
    };
    try {
      await read(c.var.api.studies[":id"].consents.$post({ ...byId(c.req.param("id")), json }));
    } catch (error) {
      // A slip in the form is shown beside it, with what was typed.
      if (error instanceof HTTPException && [400, 422].includes(error.status))
        return studyPage(c, c.req.param("id"), error);
      throw error;
    }
    return back(c);
  })
  .post("/studies/:id/revoke", async (c) => {
    const param = { ...byId(c.req.param("id")).param, consent: encodeURIComponent(c.var.form.consent ?? "") };
    await read(c.var.api.studies[":id"].consents[":consent"].$delete({ param }));
    return back(c);
  })
  .post("/studies/:id/run", async (c) => {
    const run = await read(c.var.api.studies[":id"].runs.$post({ ...byId(c.req.param("id")), json: {} }));
    return c.redirect(runPath(run.run_id), 303);
  })
  .post("/runs/:id/cancel", async (c) => {
    await read(c.var.api.runs[":id"].cancel.$post({ ...byId(c.req.param("id")), json: reason(c) }));
    return back(c);
  });
