import type { Handler } from "../command.ts";
import { allSkills } from "../skills/bundled.ts";

const list: Handler = async ({ out }) => {
  const skills = allSkills().map(({ name, description }) => ({ name, description }));
  out.result({ skills }, skills.map(({ name, description }) => `${name}\t${description}`).join("\n"));
  return 0;
};

export default list;
