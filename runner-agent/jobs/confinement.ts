import { homeFolder } from "../paths.ts";
import type { FamilyOptions } from "../process/family.ts";
import { confine, outerEnv } from "../sandbox/confine.ts";
import type { Policy } from "./policy.ts";

/** How a run's children are sandboxed: on a team's runner they see the workspace, the system and each mount. */
export function sandboxFor(run: { policy: Policy | null; workspace: string }): FamilyOptions["confine"] {
  if (!run.policy?.sandbox) return undefined;
  const view = { writable: [run.workspace, ...run.policy.mounts], readable: [], hidden: [homeFolder()] };
  return (line) => ({ ...line, argv: confine({ ...line, ...view }), env: outerEnv(line.env) });
}
