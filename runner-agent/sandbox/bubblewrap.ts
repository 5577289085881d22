import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bubblewrap, ISOLATION } from "./confine.ts";
import type { Cell, Host, Sandbox } from "./sandbox.ts";
import { type Mount, viewArguments } from "./view.ts";

const USERS = "agent:x:1000:1000::/home/agent:/bin/bash\nroot:x:0:0::/home/agent:/bin/bash\n";

export function bubblewrapSandbox(host: Host, hidden: string[]): Sandbox {
  const program = bubblewrap();
  const passwd = join(host.scratch, "passwd");
  writeFileSync(passwd, USERS);
  const own: Mount[] = [
    { access: "empty", at: "/tmp" },
    { access: "empty", at: "/var/tmp" },
    { access: "read", at: "/etc/passwd", from: passwd },
  ];
  const argv = ({ node, cwd, mounts, lowPorts }: Cell) => [
    program,
    ...ISOLATION,
    ...["--unshare-net", "--hostname", "sandbox", "--die-with-parent", "--new-session", "--as-pid-1"],
    // For any user but 0, bubblewrap nests a second user namespace, whose capabilities do not reach the network's.
    ...(lowPorts
      ? ["--uid", "0", "--gid", "0", "--cap-add", "CAP_NET_BIND_SERVICE"]
      : ["--uid", "1000", "--gid", "1000"]),
    ...viewArguments([...own, ...mounts], hidden),
    ...["--remount-ro", "/", "--chdir", cwd, "--"],
    // As process 1 the shell reaps orphans, and its exit is not reported until the kernel has ended all the others.
    ...["/bin/sh", "-c", '"$@"; exit $?', "sh", process.execPath, ...node],
  ];
  return {
    name: "bubblewrap",
    sharesSystem: true,
    start(cell) {
      const child = host.spawn({
        name: cell.name,
        run: argv(cell),
        cwd: "/",
        env: { PATH: `${dirname(process.execPath)}:${process.env.PATH ?? "/usr/bin:/bin"}` },
        input: cell.input,
        cleanEnv: true,
        ownSandbox: true,
        record: false,
      });
      return { child, end: async () => void (child.process.exitCode ?? (await child.stop("SIGKILL", 0))) };
    },
  };
}
