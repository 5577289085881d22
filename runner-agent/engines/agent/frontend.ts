import { realpathSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../../app/core/errors.ts";
import type { AgentSpec } from "../../../app/core/kinds/agent/schema.ts";
import { git, repositoryRoot } from "../../process/git.ts";
import type { Frontend } from "../engine.ts";

export const frontend: Frontend<AgentSpec> = {
  async gather({ flags, path, purpose, remote, say }) {
    if (purpose === "scope" && !remote) await checkCommitted(path, say);
    return { options: flags.sandboxImage === undefined ? {} : { sandbox_image: flags.sandboxImage } };
  },
};

/** The study runs on HEAD, so a result would say nothing of changes that are not in it. */
async function checkCommitted(studyFile: string, say: (line: string) => void): Promise<void> {
  const root = repositoryRoot(process.cwd());
  if (root === null) return;
  const own = URL.canParse(studyFile) ? studyFile : realpathSync(studyFile);
  const status = await git(root, ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"]);
  const entries = status.split("\0").filter((entry) => entry && join(root, entry.slice(3)) !== own);
  const list = (untracked: boolean) => {
    const paths = entries.filter((entry) => entry.startsWith("??") === untracked).map((entry) => entry.slice(3));
    return paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");
  };
  if (list(false)) {
    const message = `An agent study runs on HEAD, and these have uncommitted changes: ${list(false)}. Commit or stash them.`;
    throw new Refusal({ stage: "source", type: "dirty-checkout", message });
  }
  if (list(true)) say(`The agent will not see what is not committed: ${list(true)}.`);
}
