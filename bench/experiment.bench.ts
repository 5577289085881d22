// Whole commands, from start to exit. CHAOS is the path of upstream's `chaos`; without it the baseline is `node -e 0`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { CLI, race, row, SMOKE } from "./harness.ts";

const { CHAOS } = process.env;
const cwd = mkdtempSync(join(tmpdir(), "shakedown-bench-"));
// Both use the Python that upstream is installed in, as a user with extensions would.
const PATH = [CHAOS && dirname(CHAOS), process.env.PATH].filter(Boolean).join(delimiter);
const env = { ...process.env, PATH, HOME: cwd, SHAKEDOWN_HOME: join(cwd, "home"), SHAKEDOWN_SERVER: undefined };
const command =
  (program, ...args) =>
  () =>
    void execFileSync(program, args, { cwd, env, stdio: "ignore" });
const ours = (verb, file) => command(process.execPath, CLI, verb, file, "--output", "agent");
const theirs = (verb, file) => command(CHAOS, "--no-version-check", "--no-log-file", verb, file);

const PROCESS = { type: "process", path: "true" };
const PYTHON = { type: "python", module: "copy", func: "copy", arguments: { x: 0 } };

function write(provider, count) {
  const file = `${provider.type}-${count}.json`;
  const probes = [{ type: "probe", name: "up", tolerance: 0, provider }];
  const method = Array.from({ length: count }, (_, at) => ({ type: "action", name: `step ${at}`, provider }));
  const experiment = {
    title: file,
    description: "Nothing is disturbed.",
    "steady-state-hypothesis": { title: "Up", probes },
    method,
  };
  writeFileSync(join(cwd, file), JSON.stringify(experiment));
  return file;
}

try {
  const [trivial, withPython] = [write(PROCESS, 1), write(PYTHON, 1)];
  // The first run creates the database.
  ours("run", trivial)();
  const short = await race(
    {
      run: ours("run", trivial),
      validate: ours("validate", trivial),
      python: ours("run", withPython),
      baseline: CHAOS ? theirs("run", trivial) : command(process.execPath, "-e", "0"),
      ...(CHAOS && { pythonBaseline: theirs("run", withPython) }),
    },
    15,
  );
  const versus = { unit: "ms", baseline: short.baseline, against: CHAOS ? "chaos run" : "node -e 0" };
  row({ ...versus, name: "A trivial experiment, stored and reported", ours: short.run, atMost: CHAOS ? 1 : 7.5 });
  row({ ...versus, name: "Validating it", ours: short.validate, atMost: CHAOS ? 0.5 : 3.75 });
  row({
    ...versus,
    name: "A trivial experiment in Python",
    ours: short.python,
    baseline: short.pythonBaseline ?? short.baseline,
  });

  const [few, many] = SMOKE ? [3, 30] : [300, 3000];
  for (const provider of [PROCESS, PYTHON]) {
    const [small, large] = [write(provider, few), write(provider, many)];
    const long = await race(
      { few: ours("run", small), many: ours("run", large), ...(CHAOS && { peer: theirs("run", large) }) },
      3,
    );
    const measured = { name: `${many} ${provider.type} activities`, unit: "ms", ours: long.many };
    row({ ...measured, baseline: long.few, against: `${few} of them`, atMost: 10 });
    if (CHAOS) row({ ...measured, baseline: long.peer, against: "chaos run" });
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
