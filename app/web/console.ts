import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { hero } from "../report/cards.ts";
import { html } from "../report/markup.ts";
import { Denial } from "../store/store.ts";
import { actions } from "./actions.ts";
import type { Backend } from "./api.ts";
import { assets } from "./assets.ts";
import { BRAND, documentOf, show } from "./layout.ts";
import { auditPage } from "./pages/audit.ts";
import { comparePage } from "./pages/compare.ts";
import { historyPage } from "./pages/history.ts";
import { homePage } from "./pages/home.ts";
import { downloadReport, runPage, runsPage } from "./pages/run.ts";
import { runnersPage } from "./pages/runners.ts";
import { signIn } from "./pages/sign-in.ts";
import { studyPage } from "./pages/study.ts";
import { type Env, here, readForm, requireSession, type Visit } from "./session.ts";

const [NONE, SELF] = [["'none'"], ["'self'"]];

const app = new Hono<Env>()
  .use(
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        imgSrc: SELF,
        connectSrc: SELF,
        formAction: SELF,
        baseUri: NONE,
        frameAncestors: NONE,
      },
      // Under `no-referrer` a browser hides the origin of our own forms too.
      referrerPolicy: "same-origin",
      xFrameOptions: "DENY",
      strictTransportSecurity: false,
    }),
  )
  .route("/", assets)
  .use((c, next) => {
    c.header("cache-control", "no-store");
    return next();
  })
  .post("*", csrf(), bodyLimit({ maxSize: 64 * 1024 }), readForm)
  .route("/", signIn)
  .use(requireSession)
  .route("/", actions)
  .get("/", homePage)
  .get("/history", historyPage)
  .get("/studies/:id", (c) => studyPage(c, c.req.param("id")))
  .get("/runs", runsPage)
  .get("/runs/:id", (c) => runPage(c, c.req.param("id")))
  .get("/runs/:id/report/:format", (c) => downloadReport(c, c.req.param("id"), c.req.param("format")))
  .get("/compare", comparePage)
  .get("/runners", runnersPage)
  .get("/audit", auditPage)
  .notFound((c) => errorPage(new HTTPException(404, { message: "There is no such page." }), c))
  .onError(errorPage);

const UNEXPLAINED: Record<number, string> = {
  403: "That form was sent from another site. Open the console and try again there.",
  413: "That form is too large. Shorten it and try again.",
  500: "The console failed, and the server's log has the cause. The command line can still cancel and halt.",
};

async function errorPage(error: Error, c: Visit): Promise<Response> {
  // A token over its rate is refused before any page calls the API.
  const known = error instanceof HTTPException || error instanceof Denial;
  if (!known) console.error(error);
  const status = known ? error.status : 500;
  const title = status === 404 ? "Not found" : "That did not work";
  const back = html`<p><a href="${c.req.method === "POST" ? here(c) : "/"}">Go back</a></p>`;
  const body = hero({ label: title, tone: "broken" }, (known && error.message) || (UNEXPLAINED[status] ?? ""), back);
  const bare = () => documentOf(c, { title, status, body: html`<main class="gate">${BRAND}${body}</main>` });
  return c.var.session ? show(c, { title, status, body }).catch(bare) : bare();
}

/** Serves the pages for people. It reaches the control plane only through `backend`. */
export const handleConsole = async (request: Request, backend: Backend): Promise<Response> =>
  app.fetch(request, backend);
