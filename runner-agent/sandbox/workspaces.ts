import { join } from "node:path";
import { remove, Workspace } from "./workspace.ts";

/** Hands out fresh workspaces, and makes them from used ones where it can. */
export class Workspaces {
  private readonly used: Workspace[] = [];
  private readonly spare: Promise<Workspace>[] = [];
  private made = 0;

  /** `ahead` copies are made while the first workspace is in use. */
  constructor(
    private readonly template: string,
    private readonly base: string,
    private ahead = 0,
  ) {}

  async take(): Promise<Workspace> {
    const used = this.used.pop();
    if (used && (await used.refresh().catch(() => false))) return used;
    if (used) await remove(used.path);
    const workspace = await (this.spare.shift() ?? this.copy());
    for (; this.ahead > 0; this.ahead--) {
      const copy = this.copy();
      // Whoever takes it meets its error.
      copy.catch(() => {});
      this.spare.push(copy);
    }
    return workspace;
  }

  giveBack(workspace: Workspace): void {
    this.used.push(workspace);
  }

  /** Removes the copies that nobody took. */
  async close(): Promise<void> {
    await Promise.allSettled(this.spare.splice(0).map(async (copy) => remove((await copy).path)));
  }

  private copy(): Promise<Workspace> {
    return Workspace.copy(this.template, join(this.base, `workspace-${this.made++}`));
  }
}
