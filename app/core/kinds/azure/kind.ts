import type { Kind } from "../../kind.ts";
import { describe } from "./describe.ts";
import type { AzureEvents } from "./events.ts";
import { gates } from "./gates.ts";
import { judge } from "./judge.ts";
import { planLimitations } from "./limitations.ts";
import { closeEnough, measure } from "./measure.ts";
import { isGrantPhrase } from "./phrases.ts";
import { narrate, present } from "./present.ts";
import type { AzureSections } from "./sections.ts";
import { type AzureSpec, freeze } from "./spec.ts";

export { AzureFile } from "./file.ts";

export const azure: Kind<AzureSpec, AzureEvents, AzureSections> = {
  freeze,
  gates: (spec) => ({ gates: gates(spec), limitations: planLimitations(spec) }),
  describe,
  consent: {
    phrase: ({ spec }, planHash) => `inject ${spec.action.name} into ${spec.workspace.name} ${planHash.slice(0, 8)}`,
    // Which roles are lacking is known only when the run validates, so the engine checks a grant phrase's hash.
    acceptsExtra: ({ spec }, _, phrase) =>
      isGrantPhrase(spec.workspace.id, phrase) || phrase.trim() === spec.declared_vs_effective?.partial_phrase,
  },
  sealsAfterRun: true,
  judge,
  present,
  narrate,
  measure,
  closeEnough,
};
