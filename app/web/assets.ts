import { Hono } from "hono";
import { sha256 } from "../core/hash.ts";
import { CONSOLE_STYLE } from "./style.ts";

export const LOGO =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 26 26" aria-hidden="true"><rect width="26" height="26" rx="7" fill="#3b50d6"/>' +
  '<path d="M4.5 13h3.5l2.5-6 4.5 12 2.5-6h4" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>';

// The console's only script. Pages work without it; with it, the parts marked `data-live` follow the server.
// A part is replaced only when the server's copy changes, which keeps selections, focus and open panels.
const SCRIPT = `
const parts = (page) => [...page.querySelectorAll("[data-live]")];
const shown = new Map(parts(document).map((part) => [part.id, part.innerHTML]));
let pressed = false;
for (const type of ["pointerdown", "pointerup", "pointercancel"]) addEventListener(type, () => { pressed = type === "pointerdown"; });

async function refresh() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  if (reply.redirected) return location.reload();
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  // Replacing a button between press and release would swallow the click.
  if (pressed) return;
  if (page.body.dataset.stage !== document.body.dataset.stage && !document.querySelector(":popover-open")) return location.reload();
  document.body.dataset.refresh = page.body.dataset.refresh || document.body.dataset.refresh;
  for (const part of parts(page)) {
    if (shown.get(part.id) === part.innerHTML) continue;
    shown.set(part.id, part.innerHTML);
    document.getElementById(part.id)?.replaceChildren(...part.childNodes);
  }
}

while (document.body.dataset.refresh) {
  await new Promise((resolve) => setTimeout(resolve, document.body.dataset.refresh * 1000));
  if (!document.hidden) document.getElementById("stale").hidden = await refresh().then(() => true, () => false);
}
`;

const FILES = {
  "console.css": ["text/css", CONSOLE_STYLE],
  "console.js": ["text/javascript", SCRIPT],
  "icon.svg": ["image/svg+xml", LOGO],
} as const;

const VERSION = sha256(JSON.stringify(FILES)).slice(0, 12);

/** The address changes with the content, so browsers may keep it for ever. */
export const asset = (name: keyof typeof FILES): string => `/assets/${name}?v=${VERSION}`;

export const assets = new Hono();

for (const [name, [type, body]] of Object.entries(FILES)) {
  const headers = { "content-type": `${type}; charset=utf-8`, "cache-control": "public, max-age=31536000, immutable" };
  assets.get(`/assets/${name}`, (c) => c.body(body, 200, headers));
}
