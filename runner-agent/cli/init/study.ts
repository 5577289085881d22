import { stringify } from "yaml";
import { type Dependency, upstreamOf } from "./inventory.ts";
import { isApi } from "./sorts.ts";

export interface Draft {
  file: string;
  name: string;
  setup: string | null;
  command: string;
  path: string;
  envFiles: string[];
  dependencies: [Dependency, ...Dependency[]];
  notes: string[];
}

/** Text from the project as one YAML scalar on one line. */
const scalar = (text: string) =>
  /[\r\n]/.test(text) ? JSON.stringify(text) : stringify(text, { lineWidth: 0 }).trimEnd();
const comment = (text: string) => `# ${text.replace(/\s+/g, " ")}`;
const ours = (reference: string) => `\${${reference}}`;

function section(heading: string[], entries: [string, string][]): string[] {
  if (entries.length === 0) return [];
  return [...heading, ...entries.map(([key, value]) => `      ${scalar(key)}: ${scalar(value)}`)];
}

function serviceLines({ command, envFiles, dependencies }: Draft): string[] {
  const reroute = dependencies.flatMap(({ name, reroute }) => reroute.map((key): [string, string] => [key, name]));
  const env = dependencies.flatMap(({ name, env }) =>
    Object.entries(env).map(([key, value]): [string, string] => [
      key,
      value.replace(/\{(address|host|port)\}/, (_, part) => ours(`proxies.${name}.${part}`)),
    ]),
  );
  return [
    "  app:",
    "    # It must listen on $PORT, which is a free port chosen for each run.",
    `    command: ${scalar(command)}`,
    ...(envFiles.length > 0 ? [`    env_file: [${envFiles.join(", ")}]`] : []),
    ...section(
      ["    # Read at run time, with the host swapped for the proxy's. Logins stay out of this file.", "    reroute:"],
      reroute,
    ),
    ...section(["    env:"], env),
  ];
}

const proxyLines = ({ name, sort, seen, ...place }: Dependency) => [
  `  ${comment(`${sort.label}, from ${seen.join(" and ")}`)}`,
  `  ${scalar(name)}:`,
  `    upstream: ${scalar(upstreamOf({ sort, ...place }))}`,
  ...(isApi(sort) ? ["    protocol: http"] : []),
];

/** A commented service study that slows the first dependency. */
export function writeStudy(draft: Draft): string {
  const [first] = draft.dependencies;
  return [
    comment(`To ask this one question: shakedown run ${draft.file}`),
    comment(`To try each usual failure: shakedown explore ${draft.file}`),
    ...(draft.notes.length > 0 ? ["#", "# Check first:", ...draft.notes.map((note) => comment(`- ${note}`))] : []),
    "",
    `name: ${scalar(`${draft.name}-slow-${first.name}`)}`,
    `hypothesis: ${scalar(`${draft.name} keeps answering in time when ${first.name} is slow.`)}`,
    ...(draft.setup ? [`setup: ${scalar(draft.setup)}`] : []),
    "",
    "services:",
    ...serviceLines(draft),
    "",
    "# Faults happen in these proxies. The dependencies must be running, and are never changed.",
    "proxies:",
    ...draft.dependencies.flatMap(proxyLines),
    "",
    "# Choose a route that uses the dependency. One that does not is reported as not-exercised, never as a pass.",
    "load:",
    `  url: ${scalar(`http://${ours("services.app.address")}${draft.path}`)}`,
    "  rate: 100 # a second; showing 99% takes 299 requests in each judged window",
    "  timeout: 2s",
    "",
    "# Starting values. Replace them with your SLO or alert thresholds.",
    "steady_state:",
    "  - successRate >= 99",
    "  - p95 <= 500ms",
    "",
    "faults:",
    `  - { proxy: ${scalar(first.name)}, type: latency, delay: 200ms }`,
    "",
    "windows: { baseline: 4s, inject: 6s, recovery: 8s }",
    "",
  ].join("\n");
}
