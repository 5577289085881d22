import type { Handler } from "../command.ts";
import { findSkill } from "../skills/bundled.ts";

const show: Handler = async ({ args: [name = ""], out }) => {
  const skill = findSkill(name);
  out.result(skill, skill.text.trimEnd());
  return 0;
};

export default show;
