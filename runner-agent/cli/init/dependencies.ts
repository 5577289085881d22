import { type Container, containersOf, expand } from "./compose.ts";
import type { Project, Variable } from "./project.ts";
import { HTTP, SORTS, type Sort } from "./sorts.ts";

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

/** Names of URLs at which the service itself is reached, or to which it only sends browsers or telemetry. */
const NOT_CALLED =
  /^(APP|SITE|BASE|ROOT|SELF|SERVER|FRONTEND|CLIENT|NEXTAUTH)_?UR[LI]$|^URL$|PUBLIC|ORIGIN|CORS|CALLBACK|REDIRECT|^(VITE|REACT_APP|OTEL|SENTRY)_|^HTTPS?_PROXY$/i;
const NOT_IN_USE = /(^|_)(TEST|SHADOW)(_|$)/i;

export const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

class Finder {
  readonly found: Dependency[] = [];
  readonly notes: string[] = [];
  private readonly project: Project;
  private readonly containers: Container[];
  private readonly variables: Map<string, Variable>;

  constructor(project: Project) {
    this.project = project;
    this.containers = containersOf(project);
    const composed = this.containers.flatMap(({ image, variables }) => (image ? [] : variables));
    this.variables = new Map([...composed, ...project.variables].map((variable) => [variable.name, variable]));
    for (const variable of this.variables.values()) {
      if (NOT_IN_USE.test(variable.name)) continue;
      if (variable.value.includes("://")) this.fromUrl(variable);
      else this.fromHost(variable);
    }
    for (const container of this.containers) this.fromContainer(container);
  }

  private fromUrl({ name, value, from }: Variable): void {
    const filled = expand(value, this.project.variables);
    const [, scheme = "", login, host = "", written, rest = ""] =
      /^(?:jdbc:)?([a-z\d]+)(?:\+\w+)?:\/\/(.*@)?(\[[\d:a-f]+\]|[\w.-]+)(?::(\d+))?([/?#;].*)?$/is.exec(filled) ?? [];
    const sort = SORTS.find((each) => each.scheme.test(scheme.toLowerCase()));
    const own = isLoopback(host) && written !== undefined && written === this.variables.get("PORT")?.value;
    if (!sort || (sort === HTTP && (own || NOT_CALLED.test(name)))) return;
    if (/^(https|rediss|amqps)$|\+srv/i.test(filled.split(":", 1)[0] ?? "") || /ssl-?mode=verify/i.test(rest)) {
      this.notes.push(
        `${name} uses TLS, which checks the host's name, so it is not rerouted. Under load it gets real calls.`,
      );
      return;
    }
    const dependency = this.add({ sort, host, port: Number(written ?? sort.port) }, name, from);
    const inEnvFile = this.project.envFiles.includes(from);
    // Only a short, plain path is safe to write down: a login, a query or a long segment may be a secret.
    if (!inEnvFile && !login && /^(\/[\w-]{0,15}){0,3}$/.test(rest)) {
      dependency.env[name] = `${filled.split("://", 1)[0]}://{address}${rest}`;
      return;
    }
    dependency.reroute.push(name);
    if (!inEnvFile)
      this.notes.push(`Export ${name} before running. Its value in ${from} may hold a secret, so it is not copied.`);
    else if (/\$\{/.test(value))
      this.notes.push(`${name} in ${from} is built from other variables. Write it out in full there.`);
  }

  /** `DB_HOST` with `DB_PORT`, or `PGHOST` with `PGPORT`. */
  private fromHost({ name, value: host, from }: Variable): void {
    const prefix = /^(.+)HOST(?:NAME)?$/.exec(name)?.[1];
    if (!prefix || !/^[\w.-]+$/.test(host)) return;
    const port = Number(this.variables.get(`${prefix}PORT`)?.value);
    const image = this.containers.find((container) => container.name === host)?.image;
    const driver = ["CONNECTION", "DIALECT", "TYPE", "CLIENT"].map((key) => this.variables.get(prefix + key)?.value);
    const sort = SORTS.find(
      (each) => each.hint.test([name, image, ...driver].join(" ")) || (each !== HTTP && each.port === port),
    );
    if (!sort) {
      if (/^(DB|DATABASE|CACHE)_/.test(name))
        this.notes.push(`${name} names a dependency of unknown type. Add a proxy for it.`);
      return;
    }
    const { env } = this.add({ sort, host, port: port || sort.port }, name, from);
    Object.assign(env, { [name]: "{host}", [`${prefix}PORT`]: "{port}" });
  }

  private fromContainer({ name, image }: Container): void {
    const sort = SORTS.find(
      ({ hint }) => hint.test(image ?? "") && !/admin|express|commander|insight|exporter/.test(image ?? ""),
    );
    if (!sort || this.found.some((dependency) => dependency.sort === sort)) return;
    const dependency = this.add(
      { sort, host: name, port: sort.port },
      `service ${name}`,
      this.project.compose?.file ?? "",
    );
    const taken =
      this.variables.has(sort.variable) || this.found.some(({ reroute }) => reroute.includes(sort.variable));
    const variable = taken ? `${sort.name.toUpperCase()}_URL` : sort.variable;
    if (sort.name === "redis") dependency.env[variable] = "redis://{address}";
    else dependency.reroute.push(variable);
    const then = sort.name === "redis" ? "" : " Export it before running.";
    this.notes.push(`No variable names ${sort.label}, so ${variable} is a guess.${then}`);
  }

  /** Where this machine reaches it: a container's name means nothing outside Compose. */
  private locate({ sort, host, port }: Place): Place {
    const container = this.containers.find(({ name }) => name === host);
    if (container && !container.published.has(port)) {
      this.notes.push(`The compose service ${host} does not publish port ${port}. Add "${port}:${port}" to its ports.`);
    }
    const local = container || /^(localhost|0\.0\.0\.0|host\.docker\.internal)$/.test(host);
    return { sort, host: local ? "localhost" : host, port: container?.published.get(port) ?? port };
  }

  private add(written: Place, what: string, from: string): Dependency {
    const place = this.locate(written);
    const same = ({ host, port }: Place) =>
      port === place.port && (host === place.host || [host, place.host].every(isLoopback));
    let dependency = this.found.find(same);
    if (!dependency) {
      const own = what
        .toLowerCase()
        .replace(/_?(base_)?(ur[li]|endpoint|host)$/, "")
        .replace(/[^a-z\d]+/g, "_");
      const base = place.sort === HTTP && /^[a-z]/.test(own) ? own : place.sort.name;
      let name = base;
      for (let count = 2; this.found.some((other) => other.name === name); count++) name = `${base}_${count}`;
      dependency = { name, ...place, seen: [], reroute: [], env: {} };
      this.found.push(dependency);
    }
    dependency.seen.push(`${what} in ${from}`);
    return dependency;
  }
}

/** The project's dependencies, databases first, and what its user should know about them. */
export function findDependencies(project: Project): { dependencies: Dependency[]; notes: string[] } {
  const { found, notes } = new Finder(project);
  const dependencies = found.sort((a, b) => SORTS.indexOf(a.sort) - SORTS.indexOf(b.sort));
  const remote = dependencies
    .filter(({ host }) => !isLoopback(host))
    .map(
      ({ name, host }) =>
        `${name} is at ${host}, not on this machine, and will get the load. Make sure that it is not production.`,
    );
  return { dependencies, notes: [...new Set([...notes, ...remote])] };
}
