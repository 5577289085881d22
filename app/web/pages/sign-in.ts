import { Hono } from "hono";
import { html } from "../../report/markup.ts";
import { BRAND, documentOf } from "../layout.ts";
import { type Env, localPath, openSession, type Visit } from "../session.ts";

const UNDONE = "Your session had ended, so nothing was done. Sign in, then do it again.";

export const signIn = new Hono<Env>()
  .get("/sign-in", (c) => page(c, c.req.query("next"), c.req.query("undone") && UNDONE))
  .post("/sign-in", async (c) => {
    const { token = "", next } = c.var.form;
    const me = await c.env.whose(token.trim());
    if (!me) return page(c, next, "This server does not know that token. It may have been revoked, or cut short.");
    if (me.role === "runner") return page(c, next, "That is a runner's token. Sign in with a person's.");
    await openSession(c, token.trim());
    return c.redirect(localPath(next), 303);
  });

function page(c: Visit, next?: string, problem?: string) {
  return documentOf(c, {
    title: "Sign in",
    status: problem ? 401 : 200,
    body: html`<main class="gate">${BRAND}<form class="card stack" method="post" action="/sign-in"><h1>Sign in</h1>
<input type="hidden" name="next" value="${localPath(next)}">
<label>Token<input name="token" type="password" autocomplete="current-password" required autofocus></label>
${problem && html`<p class="problem" role="alert">${problem}</p>`}<button class="primary">Sign in</button>
<p class="soft">The server showed its first token when it first started. An admin makes more with <code class="tight">shakedown token create</code>.</p></form></main>`,
  });
}
