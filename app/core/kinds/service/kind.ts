import type { Kind } from "../../kind.ts";
import { describe } from "./describe.ts";
import type { ServiceEvents } from "./events.ts";
import { freeze } from "./freeze.ts";
import { gates } from "./gates.ts";
import { judge } from "./judge.ts";
import { measure } from "./measure.ts";
import { narrate } from "./narrate.ts";
import { present } from "./present.ts";
import type { Sections } from "./sections.ts";
import type { Spec } from "./spec.ts";

export { ServiceFile } from "./schema.ts";

export const service: Kind<Spec, ServiceEvents, Sections> = {
  freeze,
  gates,
  describe,
  judge,
  present,
  narrate,
  measure,
};
