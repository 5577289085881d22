import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { suggest } from "../../../app/core/conform.ts";
import { packageFile } from "../../paths.ts";
import { usage } from "../failure.ts";

export interface Skill {
  name: string;
  description: string;
  folder: string;
  /** Its `SKILL.md`. */
  text: string;
}

const names = () =>
  readdirSync(packageFile("skills"), { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? entry.name : []))
    .sort();

export function findSkill(name: string): Skill {
  if (!names().includes(name)) throw usage(`There is no skill "${name}".${suggest(name, names())}`);
  const folder = packageFile(`skills/${name}`);
  const text = readFileSync(join(folder, "SKILL.md"), "utf8");
  return { name, description: parse(text.split(/^---\r?$/m)[1] ?? "").description, folder, text };
}

export const allSkills = (): Skill[] => names().map(findSkill);
