import { html as escaping } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";
import { visible } from "./words.ts";

export type Markup = HtmlEscapedString;
export type Child = Markup | string | number | false | null | undefined | Child[];

const safe = (child: Child): Child =>
  typeof child === "string" ? visible(child) : Array.isArray(child) ? child.map(safe) : child;

/** Markup in which every interpolated string is text. Attribute values must be quoted. */
export const html = (parts: TemplateStringsArray, ...children: Child[]): Markup =>
  escaping(parts, ...children.map(safe)) as Markup;
