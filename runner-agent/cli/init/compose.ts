import { expand } from "../../process/variables.ts";
import { type Project, recordOf, type Variable } from "./project.ts";

export interface Container {
  /** Its name in the compose file, which is its host name for the others. */
  name: string;
  /** The image's own name, without registry or tag. Null for what the project builds. */
  image: string | null;
  /** From a port inside it to the one on this machine. */
  published: Map<number, number>;
  variables: Variable[];
}

function publishedPort(entry: unknown, fill: (value: unknown) => string): [number, number][] {
  const { target, published } = recordOf(entry);
  const [inside, outside] = target
    ? [fill(target), fill(published)]
    : fill(entry)
        .replace(/\/tcp$/, "")
        .split(":")
        .reverse();
  return Number(inside) > 0 && Number(outside) > 0 ? [[Number(inside), Number(outside)]] : [];
}

export function containersOf({ compose, variables }: Project): Container[] {
  if (!compose) return [];
  const known = Object.fromEntries(variables.map(({ name, value }) => [name, value]));
  const fill = (value: unknown) => expand(String(value ?? ""), known);
  return Object.entries(compose.services).map(([name, service]) => {
    const { image, build, ports, environment } = recordOf(service);
    const pairs = Array.isArray(environment)
      ? environment.map((line) => String(line).split(/=(.*)/s))
      : Object.entries(recordOf(environment));
    return {
      name,
      image: build || !image ? null : (fill(image).split("/").at(-1)?.split(/[:@]/)[0] ?? null),
      published: new Map([ports ?? []].flat().flatMap((entry) => publishedPort(entry, fill))),
      variables: pairs
        .map(([key, value]) => ({ name: String(key), value: fill(value), from: compose.file }))
        .filter(({ value }) => value),
    };
  });
}
