import { lookup } from "node:dns";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { allowedHosts, faultedHosts } from "../../../../app/core/kinds/agent/describe.ts";
import { matchesHost } from "../../../../app/core/kinds/agent/faults.ts";
import type { AgentSpec } from "../../../../app/core/kinds/agent/schema.ts";

export interface Route {
  /** The origin that serves it in place of the host itself. */
  standIn: string | undefined;
  /** We must read its requests, and so end its TLS. The same in baselines. */
  opened: boolean;
  /** Resolves its name, and refuses an address that the study did not mean. */
  lookup: LookupFunction;
}

function subnets(...ranges: string[]): (address: string) => boolean {
  const list = new BlockList();
  const family = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  for (const [start = "", bits] of ranges.map((range) => range.split("/")))
    list.addSubnet(start, Number(bits), family(start));
  return (address) => isIP(address) !== 0 && list.check(address, family(address));
}

/** Where clouds hand out a machine's credentials. */
const isLinkLocal = subnets("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32");
const isPrivate = subnets(
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "::/127",
  "fc00::/7",
);

/** How to reach a host, or null if the study does not allow it. A wildcard never reaches a private address. */
export function routeTo(spec: AgentSpec, host: string, port?: number): Route | null {
  const names = (pattern: string) => matchesHost(pattern, host, port);
  const patterns = allowedHosts(spec).filter(names);
  const standIn = Object.entries(spec.reroute).find(([pattern]) => names(pattern))?.[1];
  const named = standIn !== undefined || patterns.some((pattern) => !pattern.startsWith("*"));
  const barred = (address: string) => isLinkLocal(address) || (!named && isPrivate(address));
  if (patterns.length === 0 || barred(standIn ? bareHost(new URL(standIn)) : host)) return null;
  return {
    standIn,
    opened: standIn !== undefined || faultedHosts(spec).some(names),
    lookup: (name, options, done) =>
      lookup(name, options, (error, found, family) => {
        const addresses = error ? [] : typeof found === "string" ? [found] : found.map(({ address }) => address);
        const refusal = addresses.some(barred)
          ? new Error(`${name} has a private address that the study does not name`)
          : null;
        done(error ?? refusal, found, family);
      }),
  };
}

export const bareHost = ({ hostname }: URL): string => hostname.replace(/^\[|\]$|\.$/g, "");
export const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "https:" ? 443 : 80));
