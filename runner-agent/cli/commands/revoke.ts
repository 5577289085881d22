import { unwrap } from "../../jobs/client.ts";
import type { Handler } from "../command.ts";
import { withControlPlane } from "../connect.ts";
import { idOf } from "../records.ts";
import { idParam, printPage } from "../team.ts";

const revoke: Handler = ({ args: [study = "", one], flags, out }) =>
  withControlPlane(flags, async ({ api }) => {
    const id = idOf(study, "st");
    const { consents } = api.v1.studies[":id"];
    const consent = one && idParam(one, "con", `show ${id} --output agent`).param.id;
    const revoked = consent
      ? consents[":consent"].$delete({ param: { id, consent } })
      : consents.$delete({ param: { id } });
    return printPage(out, await unwrap(revoked), {
      Consent: (each) => each.consent_id,
      By: (each) => each.person,
      Type: (each) => each.type,
      State: (each) => each.status,
    });
  });
export default revoke;
