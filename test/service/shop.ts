import { readFileSync } from "node:fs";

export const program = (name) => readFileSync(new URL(`programs/${name}`, import.meta.url), "utf8");

export const PROGRAMS = { "shop.mjs": program("shop.mjs"), "store.mjs": program("store.mjs") };

/** A short study of the shop, whose store resets connections. `env` is the shop's. */
export const shopStudy = ({ env = {}, shop = {}, ...rest } = {}) => ({
  name: "shop",
  services: {
    store: { command: "node store.mjs" },
    shop: { command: "node shop.mjs", env: { STORE: "${proxies.store.port}", ...env }, ready: "/health", ...shop },
  },
  proxies: { store: { upstream: "${services.store.address}" } },
  load: { url: "http://${services.shop.address}/buy", rate: 100, timeout: "20s" },
  steady_state: ["successRate >= 80"],
  faults: [{ proxy: "store", type: "reset", min_hits: 1 }],
  windows: { warmup: "100ms", baseline: "400ms", inject: "600ms", recovery: "1s" },
  ...rest,
});
