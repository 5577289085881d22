import { BlockList, isIP } from "node:net";
import { Refusal } from "../../app/core/errors.ts";
import type { KindName, Plan } from "../../app/core/plan.ts";

/** What a team's runner lets a plan do, approved or not. A local run has none: it acts as the user. */
export interface Policy {
  kinds: KindName[];
  env: string[];
  /** Empty allows any. */
  repositories: string[];
  /** Beyond loopback. */
  targets: string[];
  mounts: string[];
  sandbox: boolean;
}

const BASIC_ENV = ["PATH", "LANG", "LC_ALL", "TZ", "TERM", "USER", "LOGNAME"];
const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

const refusal = (type: string, message: string) => new Refusal({ stage: "policy", type, message });

function matches(pattern: string, text: string): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(text);
}

/** The part of this process's environment that a plan may see. */
export function environment(policy: Policy | null): Record<string, string> {
  const allowed = (name: string) => !policy || [...BASIC_ENV, ...policy.env].some((each) => matches(each, name));
  const entries = Object.entries(process.env as Record<string, string>);
  return Object.fromEntries(entries.filter(([name]) => !/^SHAKEDOWN_/i.test(name) && allowed(name)));
}

export function checkPlan(policy: Policy, { kind, source }: Plan): void {
  if (!policy.kinds.includes(kind)) {
    throw refusal("kind-not-allowed", `This runner takes no ${kind} studies. Start it with --kinds ${kind}.`);
  }
  if (source.type === "local") throw refusal("local-source", "A runner takes no local study. Scope it with --server.");
  checkRepository(policy, source.type === "git" ? source.repository : "none");
}

export function checkRepository(policy: Policy, named: string): void {
  if (policy.repositories.length === 0) return;
  const bare = (url: string) => url.replace(/^file:\/\//, "").replace(/(\.git)?\/*$/, "");
  // "team/../other" would match "team/*".
  const climbs = /(\.|%2e){2}/i.test(named);
  if (climbs || !policy.repositories.some((pattern) => matches(bare(pattern), bare(named)))) {
    throw refusal("repository-not-allowed", `This runner's policy refuses the source. It needs --allow-repo ${named}.`);
  }
}

export function checkTarget(policy: Policy, host: string, port?: number): void {
  const name = host.replace(/^\[|\]$/g, "").toLowerCase();
  if ([...LOOPBACK, ...policy.targets].some((rule) => covers(rule.toLowerCase(), name, port))) return;
  const target = port === undefined ? host : `${isIP(name) === 6 ? `[${name}]` : name}:${port}`;
  throw refusal("target-not-allowed", `This runner's policy refuses ${target}. It needs --allow-target ${target}.`);
}

/** A rule is a name, `*.name`, an address or a CIDR block, with or without a port. */
function parseRule(rule: string) {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(rule) ?? [];
  const pattern = bracketed ?? plain ?? rule;
  const [address = "", written] = pattern.split("/");
  const most = isIP(address) === 6 ? 128 : 32;
  // An empty length must not read as 0, which covers every address.
  const bits = written === undefined ? most : Number.parseInt(written, 10);
  return { pattern, address, port, bits, valid: isIP(address) ? bits >= 0 && bits <= most : !/[/:@]/.test(pattern) };
}

export const isTargetRule = (rule: string): boolean => parseRule(rule).valid;

function covers(rule: string, host: string, port?: number): boolean {
  const { pattern, address, bits, ...parsed } = parseRule(rule);
  if (parsed.port && Number(parsed.port) !== port) return false;
  if (!isIP(address)) return matches(pattern, host);
  if (!isIP(host)) return false;
  const family = (ip: string) => (isIP(ip) === 6 ? "ipv6" : "ipv4");
  const block = new BlockList();
  block.addSubnet(address, bits, family(address));
  return block.check(host, family(host));
}
