import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Handler } from "../command.ts";
import { runAndPrint } from "./run.ts";

type Finding = { proxy: string; type: string; study?: string | null };

const explore: Handler = async ({ args, flags, out }) => {
  const report = await runAndPrint({ args, flags: { ...flags, explore: true }, out });
  const { matrix = [] } = (report ?? {}) as { matrix?: Finding[] };
  for (const { proxy, type, study } of typeof flags.findings === "string" ? matrix : []) {
    if (!study) continue;
    const path = join(String(flags.findings), `${`finding-${proxy}-${type}`.replace(/[^\p{L}\p{N}_-]/gu, "_")}.yaml`);
    mkdirSync(String(flags.findings), { recursive: true });
    writeFileSync(path, study);
    out.say(`Wrote ${path}`);
  }
  return report?.exit_code ?? 0;
};
export default explore;
