import type { Content } from "./content.ts";

export const toHtml = (content: Content): string => String(content.report.outcome);
