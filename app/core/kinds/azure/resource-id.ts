import * as z from "zod";

// ARM ignores case in ids, types and states, and its replies are not consistent about it.
export const same = (a: string | null | undefined, b: string | null | undefined): boolean =>
  typeof a === "string" && a.toLowerCase() === b?.toLowerCase();

export const among = (word: string | null | undefined, words: readonly string[]): boolean =>
  words.some((each) => same(word, each));

/** Is `id` the resource or scope `outer`, or something inside it? */
export const inside = (id: string, outer: string): boolean =>
  `${id}/`.toLowerCase().startsWith(`${outer}/`.toLowerCase());

export const sortedSet = (items: readonly string[]): string[] => [...new Set(items)].sort();

export const lowerSet = (items: readonly string[]): string[] => sortedSet(items.map((item) => item.toLowerCase()));

export const nameOf = (id: string): string => id.slice(id.lastIndexOf("/") + 1);

/** Such as `microsoft.compute/virtualmachines`. Discovery spells types in more than one way, and ids in only one. */
export function typeOf(id: string): string | null {
  const [, ...provided] = id.toLowerCase().split("/providers/");
  const [namespace, ...rest] = provided.at(-1)?.split("/") ?? [];
  return rest.length > 1 ? [namespace, ...rest.filter((_, index) => index % 2 === 0)].join("/") : null;
}

export const ResourceId = z
  .string()
  .trim()
  .max(2000)
  .transform((id) => id.replace(/\/$/, "").toLowerCase())
  .refine(
    (id) => /^\/(subscriptions|providers)(\/[^/?#%\\]+)+$/.test(id) && !/\/\.\.?(\/|$)/.test(id),
    "expected a resource id, such as /subscriptions/<id>/resourceGroups/<group>/providers/<type>/<name>",
  );

export const Guid = z
  .string()
  .trim()
  .toLowerCase()
  .regex(
    /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/,
    "expected a GUID, such as 00000000-0000-0000-0000-000000000000",
  );

/** `East US 2` and `eastus2` are one region. */
export const regionName = (written: string): string => written.replace(/\s/g, "").toLowerCase();

/** One fault is spelt `microsoft-compute-shutdown/1.0` in a scenario and `urn:csci:microsoft:compute:shutdown/1.0.0` in a plan. */
export const faultKey = (id: string): string =>
  id.toLowerCase().replace(/^urn:csci:(provider:)?|\/v?\d[\w.-]*$|[^a-z0-9]/g, "");

export const Name = z
  .string()
  .trim()
  .min(1)
  .max(260)
  .refine((name) => !/[<>%&:?#/\\\p{Cc}]|^\.+$/u.test(name), "an Azure name holds none of < > % & : ? # / \\");
