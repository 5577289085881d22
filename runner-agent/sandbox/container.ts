import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { messageOf } from "../../app/core/errors.ts";
import { noSandbox } from "./confine.ts";
import { execute, locate } from "./programs.ts";
import type { Cell, Host, Sandbox } from "./sandbox.ts";

export interface ContainerId {
  program: string;
  name: string;
}

const LIMITS = ["--memory=2g", "--pids-limit=512", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"];
const ISOLATION = ["--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"];

export async function containerSandbox(host: Host, image: string): Promise<Sandbox> {
  const program = await healthyEngine();
  await ensureImage(program, image, host.signal);
  const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];
  const user = basename(program) === "podman" && uid !== 0 ? "--userns=keep-id" : `--user=${uid}:${gid}`;
  const argv = (name: string, { node, cwd, mounts, lowPorts, input }: Cell) => [
    ...[program, "run", "--rm", `--name=${name}`, user, ...LIMITS, ...ISOLATION, "--tmpfs=/tmp:exec,mode=1777"],
    ...(input ? ["--interactive"] : []),
    ...(lowPorts ? ["--sysctl=net.ipv4.ip_unprivileged_port_start=0"] : []),
    ...mounts.map(
      ({ access, at, from = at }) =>
        `--mount=type=bind,${field("src", from)},${field("dst", at)}${access === "read" ? ",readonly" : ""}`,
    ),
    ...[`--workdir=${cwd}`, "--entrypoint=/bin/sh", image, "-c", '"$@"; exit $?', "sh", "node", ...node],
  ];
  return {
    name: basename(program),
    sharesSystem: false,
    start(cell) {
      const id: ContainerId = { program, name: `shakedown-${randomUUID()}` };
      // A container outlives the client that started it.
      const entry = host.ledger.record(`remove the container of ${cell.name}`, { type: "engine", data: id });
      const child = host.spawn({
        name: cell.name,
        run: argv(id.name, cell),
        cwd: "/",
        env: process.env as Record<string, string>,
        input: cell.input,
        cleanEnv: true,
        ownSandbox: true,
        record: false,
      });
      const end = async () => {
        const { code } = await child.stop("SIGKILL", 0);
        if (code !== null && code < 125) return entry.discard();
        if (!(await entry.play()).ok) throw new Error(`The container ${id.name} could not be removed.`);
      };
      return { child, end };
    },
  };
}

/** `--mount` takes a line of CSV. */
const field = (key: string, value: string) => `"${key}=${value.replaceAll('"', '""')}"`;

export async function removeContainer({ program, name }: ContainerId): Promise<void> {
  const now = basename(program) === "podman" ? ["--time=0"] : [];
  await execute(program, ["rm", "--force", ...now, name]).catch(async (error) => {
    if (await execute(program, ["ps", "--all", "--quiet", `--filter=name=${name}`])) throw error;
  });
}

async function healthyEngine(): Promise<string> {
  const problems: string[] = [];
  for (const program of ["podman", "docker"].flatMap((name) => locate(name) ?? [])) {
    try {
      await execute(program, ["info"], { timeout: 60_000 });
      return program;
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  const found = problems.join("; ") || "neither is installed";
  throw noSandbox(`This study needs Docker or Podman, and it never runs on the bare host: ${found}.`);
}

async function ensureImage(program: string, image: string, signal: AbortSignal): Promise<void> {
  try {
    await execute(program, ["image", "inspect", image]).catch(() => execute(program, ["pull", image], { signal }));
  } catch (error) {
    throw noSandbox(
      `The image ${image} is not here and cannot be pulled. Build or pull it: ${messageOf(error)}`,
      "no-image",
    );
  }
}
