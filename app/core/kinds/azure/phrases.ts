import { hashOf } from "../../hash.ts";
import type { Grants, Leg } from "./discovery.ts";
import { executable } from "./legs.ts";
import { nameOf } from "./resource-id.ts";

// Each phrase ends in the hash of what it accepts, so none stands for another decision, or for a later one.

export const grantPhrase = (workspaceId: string, { roles }: Grants): string =>
  `grant access on ${nameOf(workspaceId)} ${hashOf({ workspace: workspaceId.toLowerCase(), roles }).slice(0, 8)}`;

export const isGrantPhrase = (workspaceId: string, phrase: string): boolean =>
  phrase.trim().replace(/ [0-9a-f]{8}$/, " ") === `grant access on ${nameOf(workspaceId)} `;

export function partialPhrase(scopeHash: string, scenario: string, legs: readonly Leg[]): string {
  const hash = hashOf({ scopeHash, scenario, legs: legs.map(({ name, state }) => [name, state]) });
  return `accept partial scenario ${executable(legs).length} of ${legs.length} ${hash.slice(0, 8)}`;
}

export const given = (phrases: readonly string[], phrase: string): boolean =>
  phrases.some((each) => each.trim() === phrase);

export const formatGrants = ({ roles }: Grants): string[] =>
  roles.map(({ role_name, scope, principal }) => `${role_name} on ${scope} to ${principal}`);
