import { realpathSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../../app/core/errors.ts";
import type { AgentSpec } from "../../../app/core/kinds/agent/schema.ts";
import { changesIn, repositoryRoot } from "../../process/git.ts";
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
  const { tracked, untracked } = await changesIn(root);
  const list = (changed: string[]) => {
    const paths = changed.filter((path) => join(root, path) !== own);
    return paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");
  };
  if (list(tracked)) {
    const message = `An agent study runs on HEAD, and these have uncommitted changes: ${list(tracked)}. Commit or stash them.`;
    throw new Refusal({ stage: "source", type: "dirty-checkout", message });
  }
  if (list(untracked)) say(`The agent will not see what is not committed: ${list(untracked)}.`);
}
