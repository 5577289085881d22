import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project } from "../../test/support/cli.ts";
import { has } from "../../test/support/programs.ts";
import { confine, outerEnv } from "./confine.ts";

function inside(script, { env: extra = {}, ...view }) {
  const env = { PATH: process.env.PATH, HOME: "/home/someone", ...extra };
  const [program, ...args] = confine({
    argv: ["/bin/sh", "-c", script],
    cwd: "/",
    env,
    writable: [],
    readable: [],
    hidden: [],
    ...view,
  });
  return { ...spawnSync(program, args, { env: outerEnv(env), encoding: "utf8" }), args };
}

describe.runIf(has("bwrap"))("confine", () => {
  test("shows what it is given, and nothing beside it", () => {
    const { dir } = project({ "work dir/a": "a", "tools/b": "b", "other/decoy": "decoy" });
    const [work, tools] = [join(dir, "work dir"), join(dir, "tools")];
    const { stdout } = inside("cat a ../tools/b ../other/decoy; echo new > c; touch ../tools/d || echo ' read-only'", {
      cwd: work,
      writable: [work],
      readable: [tools],
    });
    expect(stdout).toBe("ab read-only\n");
    expect(readFileSync(join(work, "c"), "utf8")).toBe("new\n");
  });

  test("hides paths inside a mount, by whichever name it is mounted, and shows a workspace inside those", () => {
    const { dir } = project({ "real/token": "decoy", "real/home/db": "decoy", "real/home/work/a": "a" });
    symlinkSync(join(dir, "real"), join(dir, "link"));
    const { stdout } = inside("cat real/token real/home/db link/token link/home/db real/home/work/a", {
      cwd: dir,
      readable: [join(dir, "real"), join(dir, "link")],
      writable: [join(dir, "real/home/work")],
      hidden: [join(dir, "real/token"), join(dir, "real/home")],
    });
    expect(stdout).toBe("a");
  });

  test("has Node, an empty home and its own processes", () => {
    const { stdout } = inside('node -p "1 + 1"; ls -A ~; touch ~/x /tmp/x && echo $$', {});
    expect(stdout).toBe("2\n2\n");
  });

  test("keeps values off the command line, and loader settings away from bubblewrap", () => {
    const env = { PASSWORD: "decoy-value", LD_LIBRARY_PATH: "/nowhere" };
    const { stdout, args } = inside("echo $PASSWORD $LD_LIBRARY_PATH", { env });
    expect(stdout).toBe("decoy-value /nowhere\n");
    expect(args).not.toContain("decoy-value");
    expect(outerEnv(env)).toEqual({ PASSWORD: "decoy-value" });
  });

  test("names a mount that does not exist", () => {
    expect(() => inside(":", { readable: ["/no/such/folder"] })).toThrow("/no/such/folder cannot be mounted");
  });
});
