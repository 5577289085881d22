import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { setTimeout } from "node:timers/promises";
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
        role: "service",
      });
      // The engine must end it: with its client and monitor killed first, it is stuck in "stopping".
      const end = async () => {
        // From 125 up, the code may be the client's own.
        if ((child.process.exitCode ?? 125) < 125) return entry.discard();
        const { ok } = await entry.play(async () => {
          // Until the client has created it, there is nothing to remove.
          while (child.running()) await removeContainer(id).then(() => Promise.race([child.exited, setTimeout(200)]));
          await removeContainer(id);
        });
        await child.stop("SIGKILL", 0);
        if (!ok) throw new Error(`The container ${id.name} could not be removed.`);
      };
      return { child, end };
    },
  };
}

/** `--mount` takes a line of CSV. */
const field = (key: string, value: string) => `"${key}=${value.replaceAll('"', '""')}"`;

/** The engine's own clean-up of a container that is ending can get in the way, so this tries a few times. */
export async function removeContainer({ program, name }: ContainerId, tries = 5): Promise<void> {
  const now = basename(program) === "podman" ? ["--time=0"] : [];
  await execute(program, ["rm", "--force", ...now, name], { timeout: 30_000 }).catch(async (error) => {
    if (!(await execute(program, ["ps", "--all", "--quiet", `--filter=name=${name}`]))) return;
    if (tries === 1) throw error;
    await setTimeout(300);
    await removeContainer({ program, name }, tries - 1);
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
