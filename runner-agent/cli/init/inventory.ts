import type { Container } from "./compose.ts";
import { HTTPS, isApi, type Sort } from "./sorts.ts";

export interface Dependency {
  /** The name of its proxy. */
  name: string;
  sort: Sort;
  host: string;
  port: number;
  /** The variables and files that gave it away. */
  seen: string[];
  /** Variables whose URL is read at run time, so that no part of it is written into the study. */
  reroute: string[];
  /** Variables that the study sets, where `{address}`, `{host}` and `{port}` stand for the proxy's. */
  env: Record<string, string>;
}

type Place = Pick<Dependency, "sort" | "host" | "port">;

export const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

export const upstreamOf = ({ sort, host, port }: Place) => `${sort === HTTPS ? "https://" : ""}${host}:${port}`;

const same = (a: Place, b: Place) => a.port === b.port && (a.host === b.host || [a.host, b.host].every(isLoopback));

/** The dependencies found so far: one for each address, however many variables name it. */
export class Inventory {
  readonly found: Dependency[] = [];
  readonly notes: string[] = [];
  readonly containers: Container[];

  constructor(containers: Container[]) {
    this.containers = containers;
  }

  add(written: Place, what: string, from: string): Dependency {
    const place = this.locate(written);
    let dependency = this.found.find((other) => same(other, place));
    if (!dependency) {
      dependency = { name: this.nameFor(place.sort, what), ...place, seen: [], reroute: [], env: {} };
      this.found.push(dependency);
      if (!isLoopback(place.host)) {
        this.notes.push(
          `${what} points at ${place.host}, which will get the load. Make sure that it is not production.`,
        );
      }
    }
    dependency.seen.push(`${what} in ${from}`);
    return dependency;
  }

  /** Where this machine reaches it: a container's name means nothing outside Compose. */
  private locate({ sort, host, port }: Place): Place {
    const container = this.containers.find(({ name }) => name === host);
    if (container && !container.published.has(port)) {
      this.notes.push(`The compose service ${host} does not publish port ${port}. Add "${port}:${port}" to its ports.`);
    }
    const local = container || ["0.0.0.0", "host.docker.internal"].includes(host);
    return { sort, host: local ? "localhost" : host.toLowerCase(), port: container?.published.get(port) ?? port };
  }

  /** `PRICING_BASE_URL` gives `pricing`. */
  private nameFor(sort: Sort, variable: string): string {
    const own = variable
      .toLowerCase()
      .replace(/_?(base_)?(ur[li]|endpoint|host)$/, "")
      .replace(/[^a-z\d]+/g, "_");
    const base = isApi(sort) && /^[a-z]/.test(own) ? own : sort.name;
    let name = base;
    for (let count = 2; this.found.some((other) => other.name === name); count++) name = `${base}_${count}`;
    return name;
  }
}
