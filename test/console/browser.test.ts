import { describe, expect, it } from "vitest";
import { toHtml } from "../../app/report/html.ts";
import { filledWith, HOSTILE } from "../reports/sample.ts";
import { has } from "../support/programs.ts";
import { commit, team } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { browser, overflows, press, sees, signIn, target } from "./support.ts";

const PHONE = { viewport: { width: 360, height: 740 } };

describe.runIf(has("chromium", "bwrap", "git"))("the console in Chromium", () => {
  const open = browser();

  it("takes a study from approval through a live run to a halt", async () => {
    const [t, { file }] = [await team(), await target()];
    await t.approved(file());
    const { json: study } = await t.as.author.post("/v1/studies", file({ inject: "90s" }));
    await t.runner();

    const page = await signIn(await open(t.url), t.as.approver);
    await page.getByRole("link", { name: "Review" }).click();
    await sees(page, "Checkout keeps selling when the cache is slow.");
    const plan = await page.locator("main").innerText();
    for (const line of [...study.description.steps, ...study.description.stop_rules]) expect(plan).toContain(line);
    expect(await page.locator("ins").allInnerTexts()).toContainEqual(expect.stringContaining("90000"));
    expect(await page.locator("del").allInnerTexts()).toContainEqual(expect.stringContaining("2000"));

    await page.getByLabel("Type the phrase").fill("run it");
    await press(page, "Approve");
    await sees(page, "not this plan's consent phrase");
    await page.getByLabel("Type the phrase").fill(study.consent_phrase);
    await press(page, "Approve");
    await press(page, "Run it now");

    // The chart grows, and the fault is shaded, with no reload.
    await page.locator(".chart path").first().waitFor({ state: "attached" });
    await page.evaluate(() => Object.assign(window, { samePage: true }));
    const points = () => page.evaluate(() => document.querySelector(".chart path").getAttribute("d").split("L").length);
    const before = await points();
    await until(async () => (await points()) > before);
    await page.locator("rect.span").first().waitFor();
    expect(await page.evaluate(() => window.samePage)).toBe(true);

    const viewer = await signIn(await open(t.url, PHONE), t.as.viewer, new URL(page.url()).pathname);
    expect(await viewer.getByRole("button", { name: "Cancel run" }).count()).toBe(0);
    await press(viewer, "Halt");
    await viewer.getByLabel("Reason").fill("a real incident");
    await press(viewer, "Halt all runs");

    await sees(page, "Halted by viewer: a real incident.");
    await sees(page, "All runs are halted.");
    await sees(page, "Nothing was left behind.");
    await sees(page, `approver, for plan ${study.plan_hash.slice(0, 12)}`);
    expect(await page.getByRole("button", { name: "Resume" }).count()).toBe(0);

    const admin = await signIn(await open(t.url), t.as.admin, "/audit?action=halt");
    expect(await admin.locator("tbody").innerText()).toMatch(/viewer.*halt.*a real incident/s);
    await press(admin, "Resume");
    await until(async () => !(await t.as.viewer.get("/v1/halt")).json.halted);
  });

  it("approves on other terms, cancels and revokes without JavaScript", async () => {
    const [t, { file }] = [await team(), await target()];
    const { json: study } = await t.as.author.post("/v1/studies", file());
    const path = `/studies/${study.study_id}`;
    const page = await signIn(await open(t.url, { javaScriptEnabled: false }), t.as.approver, path);
    await page.getByLabel("Type the phrase").fill(study.consent_phrase);
    await page.getByText("Other terms").click();
    await page.getByLabel("Runs", { exact: true }).fill("3");
    await page.getByLabel("Hours").fill("1.5");
    await press(page, "Approve");
    await press(page, "Run it now");
    await sees(page, "Waiting for a runner");
    await press(page, "Cancel run");
    await sees(page, "Cancelled by approver.");

    await page.goto(path);
    await press(page, "Revoke");
    await sees(page, "Approve this plan");
    const [consent] = (await t.as.viewer.get(`/v1${path}`)).json.consents;
    expect(consent).toMatchObject({ runs: 3, status: "revoked" });
    expect(Date.parse(consent.expires_at) - Date.parse(consent.created_at)).toBe(90 * 60_000);
    await press(page, "Sign out");
    await page.goto(path);
    await page.getByLabel("Token").waitFor();
  });

  it("shows a trend across commits, and names the regression", async () => {
    const [t, { file, state }] = [await team({ "README.md": "Checkout" }), await target()];
    await t.runner();
    const commits = [];
    for (const delay of [0, 1500]) {
      t.write("README.md", `Checkout answers after ${delay} ms`);
      commits.push(commit(t.dir));
      const source = { type: "git", repository: t.dir, commit: commits.at(-1) };
      state.delay = delay;
      expect((await t.report(await t.queue(await t.approved({ file: file(), source })))).conclusive).toBe(true);
    }
    const page = await signIn(await open(t.url), t.as.viewer);
    await page.getByRole("link", { name: "checkout", exact: true }).click();
    const axis = await page.locator(".chart").first().textContent();
    expect(axis).toMatch(new RegExp(commits.map((hash) => hash.slice(0, 7)).join(".*"), "s"));
    await page.getByRole("link", { name: "Compare the last two" }).click();
    await page.getByRole("heading", { name: "Regression" }).waitFor();
    expect(await page.locator("main").innerText()).toMatch(/Beyond noise.*Worse/s);
  });

  it("keeps hostile text as text, and every page within a phone and one press of a halt", async () => {
    const [t, { file }] = [await team(), await target()];
    const text = HOSTILE.split("\n")[0].slice(0, 95);
    const fields = { name: text, hypothesis: `${text} ${"w".repeat(200)}`, lock: text };
    await t.runner(["--label", text.slice(0, 40)]);
    const first = await t.approved(file({ ...fields, checks: [{ name: text, command: `echo '<img src=x>'` }] }));
    const run = await t.queue(first);
    await t.report(run);
    const { json: second } = await t.as.author.post("/v1/studies", file(fields));
    await t.as.viewer.put("/v1/halt", { reason: text });

    const page = await signIn(await open(t.url, PHONE), t.as.approver);
    const query = encodeURIComponent(text);
    for (const path of [
      ...["/", "/runs", "/runners", "/audit", "/compare", "/nowhere"],
      ...[`/studies/${second.study_id}`, `/runs/${run.run_id}`, `/compare?a=${run.run_id}&b=${run.run_id}`],
      ...[`/history?name=${query}`, `/audit?person=${query}`, `/runs/${query}`],
    ]) {
      expect((await page.goto(path)).status(), path).toBeLessThan(500);
      expect(await page.locator("body script, img").count(), path).toBe(0);
      expect(await page.locator(".banner").first().innerText(), path).toContain(text);
      expect(await page.getByRole("button", { name: "Halt", exact: true }).isVisible(), path).toBe(true);
      expect(await overflows(page), path).toBe(false);
    }
  });

  it("says when the server has gone quiet", async () => {
    const t = await team();
    const page = await signIn(await open(t.url), t.as.viewer);
    await t.stopServer();
    await sees(page, "No answer from the server.");
    await t.startServer();
    await page.getByText("No answer from the server.").waitFor({ state: "hidden" });
  });

  it("opens a report file with no script and no network, light on paper", async () => {
    const page = await open("about:blank", { ...PHONE, colorScheme: "dark", offline: true });
    await page.setContent(toHtml(await filledWith(HOSTILE)));
    expect(await page.locator("script, img, a").count()).toBe(0);
    expect(await page.locator("h1").textContent()).toContain("<script>document.title");
    expect(await overflows(page)).toBe(false);
    const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    expect(await scheme()).toBe("dark");
    await page.emulateMedia({ media: "print" });
    expect(await scheme()).toBe("light");
  });
});
