import { createServer } from "node:http";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../support/programs.ts";
import { listen } from "../support/wait.ts";

/** A dependency that answers after `delay` milliseconds, and a study that slows it further through a proxy. */
export async function target() {
  const state = { delay: 0 };
  const server = createServer((_, reply) => setTimeout(() => reply.end("ok"), state.delay));
  const upstream = `127.0.0.1:${await listen(server)}`;
  onTestFinished(() => server.close().closeAllConnections());
  const study = ({ inject = "2s", ...fields } = {}) => ({
    name: "checkout",
    hypothesis: "Checkout keeps selling when the cache is slow.",
    proxies: { cache: { upstream } },
    load: { url: "http://${proxies.cache.address}/", rate: 20, timeout: "3s" },
    steady_state: ["successRate >= 60"],
    stop_when: ["successRate < 20"],
    faults: [{ proxy: "cache", type: "latency", delay: "20ms" }],
    windows: { baseline: "2s", inject, recovery: "3s" },
    ...fields,
  });
  return { state, file: (fields) => JSON.stringify(study(fields)) };
}

/** For a `describe`: opens tabs in one real Chromium. A test fails if a page breaks its own policy or leaves its origin. */
export function browser() {
  let launched = null;
  afterAll(async () => (await launched)?.close());
  return async (origin, options = {}) => {
    launched ??= chromium.launch({ executablePath: findProgram("chromium") });
    const context = await (await launched).newContext({ baseURL: origin, ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    return page;
  };
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

export async function signIn(page, { token }, path = "/") {
  await page.goto(path);
  await page.getByLabel("Token").fill(token);
  await press(page, "Sign in");
  await page.getByRole("navigation").waitFor();
  return page;
}

export const sees = (page, text) => page.getByText(text).first().waitFor();

export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
