import * as z from "zod";
import { gateRefusal } from "../../../app/core/errors.ts";

export const CLOUDS = {
  public: {
    arm: "https://management.azure.com",
    logs: "https://api.loganalytics.io",
    authority: "https://login.microsoftonline.com",
  },
  usgov: {
    arm: "https://management.usgovcloudapi.net",
    logs: "https://api.loganalytics.us",
    authority: "https://login.microsoftonline.us",
  },
  china: {
    arm: "https://management.chinacloudapi.cn",
    logs: "https://api.loganalytics.azure.cn",
    authority: "https://login.chinacloudapi.cn",
  },
};

const PACE_MS = 20_000;

const CREDENTIALS = ["default", "environment", "workload-identity", "cli", "managed-identity"] as const;

/** Where Azure is, and how to reach it. It goes into the ledger, so that a later clean-up meets the same Azure. */
export const Site = z.object({
  arm: z.string(),
  logs: z.string(),
  authority: z.string(),
  credential: z.enum(CREDENTIALS),
  /** The folder in which a host answers, under the external adapter, and the plan that its requests are for. */
  host: z.object({ folder: z.string(), planHash: z.string(), waitMs: z.number() }).nullable(),
  intervalMs: z.number(),
  /** The unit of every wait for Azure itself, which is no quicker for being watched more often. */
  paceMs: z.number().default(PACE_MS),
});
export type Site = z.output<typeof Site>;

/** Addresses come from the machine's own environment and never from a study, since tokens are sent to them. */
export function siteOf(
  cloud: keyof typeof CLOUDS,
  { inject, interval }: { inject: number; interval: number },
  env = process.env,
): Site {
  const origin = (name: string, fallback: string) => {
    const written = env[name]?.trim() || fallback;
    const text = written.includes("://") ? written : `https://${written}`;
    const url = URL.canParse(text) ? new URL(text) : null;
    const local = url?.protocol === "http:" && ["127.0.0.1", "[::1]", "localhost"].includes(url.hostname);
    if (url && (url.protocol === "https:" || local) && url.href === `${url.origin}/`) return url.origin;
    throw gateRefusal("noAdapter", `${name} must be an https address with no path, such as ${fallback}.`);
  };
  const credential = CREDENTIALS.find((name) => name === (env.SHAKEDOWN_AZURE_CREDENTIAL || "default"));
  if (!credential)
    throw gateRefusal("noAdapter", `SHAKEDOWN_AZURE_CREDENTIAL must be one of: ${CREDENTIALS.join(", ")}.`);
  return {
    arm: origin("SHAKEDOWN_AZURE_ARM_URL", CLOUDS[cloud].arm),
    logs: origin("SHAKEDOWN_AZURE_LOGS_URL", CLOUDS[cloud].logs),
    authority: origin("AZURE_AUTHORITY_HOST", CLOUDS[cloud].authority),
    credential,
    host: null,
    intervalMs: interval,
    // Against Azure's own minutes, times this short only make sense in a rehearsal.
    paceMs: inject < 60_000 || interval < 1_000 ? interval : PACE_MS,
  };
}

/** How long one read in a loop may take. A status read has been seen to hang for five minutes. */
export const readLimit = ({ intervalMs, host }: Site): number => Math.max(intervalMs, 5_000, host?.waitMs ?? 0);
