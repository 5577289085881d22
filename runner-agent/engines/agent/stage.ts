import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { Refusal } from "../../../app/core/errors.ts";
import { allowedHosts } from "../../../app/core/kinds/agent/describe.ts";
import type { AgentEvents } from "../../../app/core/kinds/agent/events.ts";
import { SECRET_REFERENCE } from "../../../app/core/kinds/agent/freeze.ts";
import type { AgentSpec, McpServer } from "../../../app/core/kinds/agent/schema.ts";
import { homeFolder } from "../../paths.ts";
import { git } from "../../process/git.ts";
import { mountsOf } from "../../sandbox/confine.ts";
import { openSandbox, type Sandbox } from "../../sandbox/sandbox.ts";
import { makeTemplate, type Template } from "../../sandbox/template.ts";
import { isWithin, type Mount } from "../../sandbox/view.ts";
import type { RunContext } from "../engine.ts";
import type { Authority } from "./egress/authority.ts";
import { bareHost, portOf } from "./egress/routes.ts";
import { lendPrograms, makeKit, networkEnv } from "./kit.ts";
import { INSIDE } from "./layout.ts";
import { Purse } from "./model/budget.ts";
import { providers, scripted, type Upstream } from "./model/upstream.ts";
import { makePolicy, type Policy } from "./tools/policy.ts";
import { projectServers } from "./tools/servers.ts";
import { findVerifier, type Verifier } from "./verifier.ts";

/** What all repetitions of a run share. */
export interface Stage {
  spec: AgentSpec;
  context: RunContext<AgentEvents>;
  sandbox: Sandbox;
  template: Template;
  /** Every sandbox gets these. */
  mounts: Mount[];
  env: Record<string, string>;
  servers: Record<string, McpServer>;
  verifier: Verifier;
  policy: Policy;
  upstream: Upstream;
  authority: Authority | null;
  purse: Purse;
}

const refusal = (type: string, message: string) => new Refusal({ stage: "start", type, message });

/** `base` is where the template and the workspaces go. */
export async function setStage(spec: AgentSpec, context: RunContext<AgentEvents>, base: string): Promise<Stage> {
  const { root, scratch, flags } = context;
  await git(root, ["rev-parse", "--verify", "HEAD"]).catch(() => {
    throw refusal(
      "no-repository",
      `An agent study runs on HEAD, and ${root} has none. Start it in a git repository with a commit.`,
    );
  });
  const upstream = spec.scripted_model ? scripted(spec.scripted_model) : providers(process.env, context.conceal);
  const env = withSecrets(spec.env, context);
  const named = Object.entries(spec.mcp).map(([name, server]): [string, McpServer] => {
    if ("command" in server) return [name, { ...server, env: withSecrets(server.env, context) }];
    context.allowTarget(bareHost(new URL(server.url)), portOf(new URL(server.url)));
    return [name, { ...server, headers: withSecrets(server.headers, context) }];
  });

  const lent = mountsOf([...context.mounts, ...((flags.mount as string[] | undefined) ?? [])], "read");
  // The checkout holds what was never committed, such as a .env file.
  const checkout = lent.some(({ at }) => isWithin(root, at)) ? [] : [root];
  const sandbox = await openSandbox(context, spec.sandbox_image, [...checkout, homeFolder(), ...context.hidden]);
  mkdirSync(base, { recursive: true, mode: 0o700 });
  const template = await makeTemplate(root, base);
  const authority =
    allowedHosts(spec).length > 0 ? await (await import("./egress/authority.ts")).makeAuthority() : null;
  const servers = { ...projectServers(template.path, root), ...Object.fromEntries(named) };

  const kit = join(scratch, "kit");
  const mounts: Mount[] = [...makeKit(kit, authority), { access: "read", at: template.objects }, ...lent];
  if (authority) mounts.push({ access: "read", at: resolverFile(sandbox), from: join(kit, "resolv.conf") });
  if (context.local && sandbox.sharesSystem) {
    const commands = Object.values(servers).flatMap((server) => ("command" in server ? server.command : []));
    mounts.push(...lendPrograms([spec.agent, spec.verify, spec.setup ?? "", ...commands], kit, root));
  }

  const studyFolder = posix.join(INSIDE.workspace, relative(root, context.folder));
  const basic = { HOME: INSIDE.home, USER: "agent", LANG: "C.UTF-8", TERM: "dumb", TAR_OPTIONS: "--no-same-owner" };
  const verifier = findVerifier(spec, template, studyFolder);
  return {
    spec,
    context,
    sandbox,
    template,
    mounts,
    env: { ...basic, STUDY_FOLDER: studyFolder, ...networkEnv(spec), ...env },
    servers,
    verifier,
    policy: makePolicy(template.tracked, spec.protected, spec.allow_rules),
    upstream,
    authority,
    purse: new Purse("run", spec.limits.run_cost_usd),
  };
}

/** On the host it may be a link into /run, where the sandbox has nothing. */
function resolverFile({ sharesSystem }: Sandbox): string {
  const path = "/etc/resolv.conf";
  return sharesSystem && existsSync(path) ? realpathSync(path) : path;
}

function withSecrets(values: Record<string, string>, context: RunContext<AgentEvents>): Record<string, string> {
  const secret = (_: string, name: string) => {
    const value = context.secret(name);
    if (value !== undefined) return value;
    throw refusal(
      "missing-secret",
      `The study needs ${name}. Set it${context.local ? "" : " on the runner, and add it to --allow-env"}.`,
    );
  };
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, value.replace(SECRET_REFERENCE, secret)]),
  );
}
