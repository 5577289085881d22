import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { Refusal } from "../../app/core/errors.ts";
import { locate } from "./programs.ts";
import { isWithin, type Mount, viewArguments } from "./view.ts";

export interface Confinement {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  writable: readonly string[];
  readable: readonly string[];
  hidden: readonly string[];
}

/** Every namespace but the network's, and no capabilities. */
export const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--cap-drop", "ALL"],
];

/** The C library and shells act on these as they start, which on the way to bubblewrap is outside the sandbox. */
const steersLoader = (name: string) =>
  /^(LD_|MALLOC_|BASH)|^(GCONV_PATH|GLIBC_TUNABLES|LOCPATH|SHELLOPTS|PS4|ENV)$/.test(name);

/**
 * The command line that runs `argv` in a sandbox that keeps the network. Start it in a session of its own, with
 * `outerEnv(env)`: values travel in the environment, since any user can read a command line.
 */
export function confine({ argv, cwd, env, writable, readable, hidden }: Confinement): string[] {
  const program = bubblewrap();
  const given = [...mountsOf(readable, "read"), ...mountsOf(writable, "write")];
  const scratch = [...new Set(["/tmp", "/var/tmp", env.HOME ?? "", env.TMPDIR ?? ""])]
    .filter((at) => isAbsolute(at) && at !== "/" && !given.some((mount) => isWithin(at, mount.at)))
    .map((at): Mount => ({ access: "empty", at }));
  // With systemd-resolved this is a link into /run.
  const resolver = ["/etc/resolv.conf"].filter(existsSync).map((path) => realpathSync(path));
  const outside = mountsOf(
    resolver.filter((path) => !isWithin(path, "/etc")),
    "read",
  );
  return [
    program,
    ...ISOLATION,
    ...viewArguments([...scratch, ...outside, ...given], hidden),
    ...loaderArguments(env),
    ...["--chdir", cwd, "--", ...argv],
  ];
}

/** The environment in which to start bubblewrap. It sets the rest inside the sandbox. */
export const outerEnv = (env: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !steersLoader(name)));

const loaderArguments = (env: Record<string, string>): string[] =>
  Object.entries(env).flatMap(([name, value]) => (steersLoader(name) ? ["--setenv", name, value] : []));

export function mountsOf(paths: readonly string[], access: Mount["access"]): Mount[] {
  return paths.map((path) => {
    if (!existsSync(path)) throw noSandbox(`${path} cannot be mounted in the sandbox: it does not exist.`, "no-mount");
    return { access, at: resolve(path) };
  });
}

export const noSandbox = (message: string, type = "no-sandbox") => new Refusal({ stage: "start", type, message });

let proven: string | undefined;

/** The path of a bubblewrap that has been seen to work here. Throws a `Refusal` if there is none. */
export function bubblewrap(): string {
  if (proven) return proven;
  const program = process.platform === "linux" ? locate("bwrap") : undefined;
  if (!program) {
    throw noSandbox("There is no sandbox: it needs Linux and bubblewrap. Install that (apt-get install bubblewrap).");
  }
  const trial = spawnSync(program, [...ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"], {
    encoding: "utf8",
  });
  if (trial.status !== 0) {
    throw noSandbox(
      `Bubblewrap cannot start a sandbox here (${trial.error?.message ?? trial.stderr.trim()}). ` +
        "Allow unprivileged user namespaces for it: see docs/sandbox.md.",
    );
  }
  proven = program;
  return program;
}
