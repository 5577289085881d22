import type { Report } from "../core/kind.ts";
import type { RenderOptions } from "./content.ts";

export const FORMATS = ["text", "json", "markdown", "junit", "html"] as const;
export type Format = (typeof FORMATS)[number];

export const MEDIA_TYPES: Record<Format, string> = {
  text: "text/plain; charset=utf-8",
  json: "application/json",
  markdown: "text/markdown; charset=utf-8",
  junit: "application/xml",
  html: "text/html; charset=utf-8",
};

// Loaded on demand, so that a command pays only for the format that it prints.
const WRITERS = {
  text: async () => (await import("./text.ts")).toText,
  markdown: async () => (await import("./markdown.ts")).toMarkdown,
  junit: async () => (await import("./junit.ts")).toJunit,
  html: async () => (await import("./html.ts")).toHtml,
};

/** A stored report as a whole document, ending in a newline. */
export async function render(report: Report, format: Format, options: RenderOptions = {}): Promise<string> {
  if (format === "json") return `${JSON.stringify(report, null, 2)}\n`;
  const [write, { contentOf }] = await Promise.all([WRITERS[format](), import("./content.ts")]);
  return write(await contentOf(report, options.consents), options);
}
