import { events } from "./events.ts";
import { jobs } from "./jobs.ts";
import { roles } from "./roles.ts";
import { studies } from "./studies.ts";
import { team } from "./team.ts";

/** What the API must do on every runtime. */
export function apiSuite(plane) {
  for (const part of [team, studies, jobs, events, roles]) part(plane);
}
