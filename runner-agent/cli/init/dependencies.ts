import { type Container, containersOf } from "./compose.ts";
import { type Dependency, Inventory, isLoopback } from "./inventory.ts";
import type { Project, Variable } from "./project.ts";
import { isApi, SERVERS, SORTS } from "./sorts.ts";

/** Names of URLs at which the service itself is reached, or to which it only sends browsers or telemetry. */
const NOT_CALLED =
  /^(APP|SITE|BASE|ROOT|SELF|SERVER|FRONTEND|CLIENT|NEXTAUTH)_?UR[LI]$|^URL$|PUBLIC|ORIGIN|CORS|CALLBACK|REDIRECT|^(VITE|REACT_APP|OTEL|SENTRY)_|^HTTPS?_PROXY$/i;
const NOT_IN_USE = /(^|_)(TEST|SHADOW)(_|$)/i;
const NOT_A_SERVER = /admin|express|commander|insight|exporter/;

const URL_PARTS =
  /^(?:jdbc:)?([a-z\d]+)(?:\+\w+)?:\/\/([^/@:]*(?::.*)?@)?(\[[\d:a-f]+\]|[\w.-]+)(?::(\d+))?([/?#;].*)?$/is;
const CHECKS_HOST_NAME = /^(rediss|amqps|\w+\+srv):|ssl-?mode=verify/i;
/** Only this is safe to write down: a query or a long segment may be a secret. */
const PLAIN_PATH = /^(\/[\w-]{0,15}){0,3}$/;

interface Search {
  project: Project;
  variables: Map<string, Variable>;
  inventory: Inventory;
}

function fromUrl({ name, value: url, from }: Variable, { project, variables, inventory }: Search): void {
  const [, scheme = "", login, host = "", port, rest = ""] = URL_PARTS.exec(url) ?? [];
  const sort = SORTS.find((each) => each.scheme.test(scheme));
  const own = isLoopback(host) && port !== undefined && port === variables.get("PORT")?.value;
  if (!sort || (isApi(sort) && (own || NOT_CALLED.test(name)))) return;
  const { notes } = inventory;
  if (CHECKS_HOST_NAME.test(url)) {
    notes.push(`${name} uses TLS, which checks the host's name, so it is not rerouted. It still gets the load.`);
    return;
  }
  const { env, reroute } = inventory.add({ sort, host, port: Number(port ?? sort.port) }, name, from);
  if (project.envFiles.includes(from)) {
    reroute.push(name);
  } else if (!login && PLAIN_PATH.test(rest)) {
    env[name] = `${isApi(sort) ? "http" : url.split("://", 1)[0]}://{address}${rest}`;
  } else {
    reroute.push(name);
    notes.push(`Export ${name} before running. Its value in ${from} may hold a secret, so it is not copied.`);
  }
}

/** `DB_HOST` with `DB_PORT`, or `PGHOST` with `PGPORT`. */
function fromHost({ name, value: host, from }: Variable, { variables, inventory }: Search): void {
  const prefix = /^(.+)HOST(?:NAME)?$/.exec(name)?.[1];
  if (!prefix || !/^[\w.-]+$/.test(host)) return;
  const port = Number(variables.get(`${prefix}PORT`)?.value);
  const image = inventory.containers.find((container) => container.name === host)?.image;
  const driver = ["CONNECTION", "DIALECT", "TYPE", "CLIENT"].map((key) => variables.get(prefix + key)?.value);
  const sort = SERVERS.find((each) => each.hint.test([name, image, ...driver].join(" ")) || each.port === port);
  if (sort) {
    const { env } = inventory.add({ sort, host, port: port || sort.port }, name, from);
    Object.assign(env, { [name]: "{host}", [`${prefix}PORT`]: "{port}" });
  } else if (/^(DB|DATABASE|CACHE)_/.test(name)) {
    inventory.notes.push(`${name} names a dependency of unknown type. Add a proxy for it.`);
  }
}

function fromContainer({ name, image }: Container, { project, variables, inventory }: Search): void {
  const sort = image && !NOT_A_SERVER.test(image) && SERVERS.find(({ hint }) => hint.test(image));
  if (!sort || inventory.found.some((dependency) => dependency.sort === sort)) return;
  const taken = variables.has(sort.variable) || inventory.found.some(({ reroute }) => reroute.includes(sort.variable));
  const variable = taken ? `${sort.name.toUpperCase()}_URL` : sort.variable;
  const { env, reroute } = inventory.add({ sort, host: name, port: sort.port }, name, project.compose?.file ?? "");
  const guess = `No variable names ${sort.label}, so ${variable} is a guess.`;
  // Of these, only Redis usually runs without a login.
  if (sort.name === "redis") env[variable] = "redis://{address}";
  else reroute.push(variable);
  inventory.notes.push(reroute.length > 0 ? `${guess} Export it before running.` : guess);
}

/** The project's dependencies, databases first, and what its user should know about them. */
export function findDependencies(project: Project): { dependencies: Dependency[]; notes: string[] } {
  const inventory = new Inventory(containersOf(project));
  const composed = inventory.containers.flatMap(({ image, variables }) => (image ? [] : variables));
  const variables = new Map([...composed, ...project.variables].map((variable) => [variable.name, variable]));
  const search = { project, variables, inventory };
  for (const variable of variables.values()) {
    if (!NOT_IN_USE.test(variable.name)) (variable.value.includes("://") ? fromUrl : fromHost)(variable, search);
  }
  for (const container of inventory.containers) fromContainer(container, search);
  const dependencies = inventory.found.sort((a, b) => SORTS.indexOf(a.sort) - SORTS.indexOf(b.sort));
  return { dependencies, notes: [...new Set(inventory.notes)] };
}
