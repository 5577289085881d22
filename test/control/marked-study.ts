import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * An experiment whose fault is a file, so that a test sees from outside how often it was armed and whether it is on.
 * The fault lasts `seconds` or, without them, until `release`. A `fragile` one deviates under it.
 */
export function markedStudy(folder, name, { seconds = undefined, fragile = false } = {}) {
  const [fault, log, gate] = ["fault", "armed", "gate"].map((part) => join(folder, `${name}.${part}`));
  const shell = (script) => ({ type: "process", path: "sh", arguments: ["-c", script, "sh", fault, log, gate] });
  const hold = seconds === undefined ? 'until [ -e "$3" ]; do sleep 0.1; done' : `sleep ${seconds}`;
  const probe = { type: "probe", name: "holds", tolerance: 0, provider: shell(fragile ? '[ ! -e "$1" ]' : "true") };
  const file = JSON.stringify({
    title: name,
    description: name,
    "steady-state-hypothesis": { title: "It holds", probes: [probe] },
    method: [{ type: "action", name: "arm", provider: shell(`echo >> "$2"; : > "$1"; ${hold}`) }],
    rollbacks: [{ type: "action", name: "lift", provider: shell('rm -f "$1"') }],
  });
  return {
    file,
    fragile,
    isOn: () => existsSync(fault),
    timesArmed: () => (existsSync(log) ? readFileSync(log, "utf8").length : 0),
    release: () => writeFileSync(gate, ""),
  };
}
