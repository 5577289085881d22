import type { Spec } from "../../../app/core/kinds/service/spec.ts";
import type { Frontend } from "../engine.ts";

export const frontend: Frontend<Spec> = {
  check: async (spec, folder) => (await import("./check.ts")).checkMachine(spec, folder),
};
