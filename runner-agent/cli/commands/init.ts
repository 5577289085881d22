import { writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, Refusal } from "../../../app/core/errors.ts";
import { quote } from "../../process/shell.ts";
import type { Handler } from "../command.ts";
import { findDependencies } from "../init/dependencies.ts";
import { type Dependency, upstreamOf } from "../init/inventory.ts";
import { readProject } from "../init/project.ts";
import { HTTP, isApi } from "../init/sorts.ts";
import { writeStudy } from "../init/study.ts";

const PLACEHOLDER: Dependency = {
  name: "api",
  sort: HTTP,
  host: "localhost",
  port: 8080,
  seen: ["nothing in this project: it is a placeholder"],
  reroute: [],
  env: { API_URL: "http://{address}" },
};

function save(file: string, text: string, force: boolean): void {
  try {
    writeFileSync(file, text, { flag: force ? "w" : "wx" });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    const message = exists
      ? `${file} exists already. Give another name, or pass --force to replace it.`
      : `${file} cannot be written (${messageOf(error)}). Give a path in the project's folder.`;
    throw new Refusal({ stage: "init", type: exists ? "file-exists" : "unwritable-file", message });
  }
}

const init: Handler = async ({ args: [file = "study.yaml"], flags, out }) => {
  // A study's commands run in its own folder, so that is the project.
  const project = readProject(dirname(resolve(file)));
  const { dependencies, notes: found } = findDependencies(project);
  const command = (flags.command as string | undefined) ?? project.command;
  const path = (flags.path as string | undefined)?.replace(/^\/?/, "/") ?? project.path;
  const [first = PLACEHOLDER, ...others] = dependencies;
  const notes = [...project.notes, ...found];
  if (first === PLACEHOLDER) notes.push("No dependency was found. Put yours in place of the proxy api and of API_URL.");
  if (!command) notes.push("No start script was found. Set services.app.command to what starts the service.");
  if (!path) notes.push("The load goes to /. Set load.url to a route that uses the dependencies.");

  const word = /^[\w./-]+$/.test(file) ? file : quote(file);
  const draft = { ...project, file: word, command: command ?? "npm start", path: path ?? "/", notes };
  const setup = flags.command ? null : project.setup;
  save(file, writeStudy({ ...draft, setup, dependencies: [first, ...others] }), Boolean(flags.force));

  const listed = dependencies.map(({ name, sort, host, port, seen }) => ({
    proxy: name,
    type: isApi(sort) ? "http" : sort.name,
    upstream: upstreamOf({ sort, host, port }),
    found: seen,
  }));
  const lines = [
    `Wrote ${file}. It starts \`${draft.command}\`, puts ${draft.path} under load and slows ${first.name}.`,
    ...listed.map(({ proxy, upstream, found }) => `  ${proxy}: ${upstream} (${found.join(", ")})`),
    ...(notes.length > 0 ? ["", "Check first:", ...notes.map((note) => `  - ${note}`)] : []),
    "",
    `Then, with the dependencies running:\n  shakedown run ${word}\n  shakedown explore ${word}`,
  ];
  out.result({ file, command: draft.command, path: draft.path, dependencies: listed, notes }, lines.join("\n"));
  return 0;
};

export default init;
