import type { AccessToken, TokenCredential } from "@azure/identity";
import { gateRefusal, messageOf } from "../../../app/core/errors.ts";
import { CLOUDS, type Site } from "./site.ts";

const RENEW_MS = 5 * 60_000;

/** Never `DefaultAzureCredential`: it would pick up whatever identity the machine happens to have. */
async function credentialFor({ credential, authority }: Site): Promise<TokenCredential> {
  const identity = await import("@azure/identity");
  // Instance discovery asks the public cloud about an authority, which a private one neither needs nor can reach.
  const disableInstanceDiscovery = authority !== CLOUDS.public.authority;
  const options = { authorityHost: authority, disableInstanceDiscovery };
  const make = {
    environment: () => new identity.EnvironmentCredential(options),
    "workload-identity": () => new identity.WorkloadIdentityCredential(options),
    cli: () => new identity.AzureCliCredential({ processTimeoutInMs: 30_000 }),
    "managed-identity": () => new identity.ManagedIdentityCredential({ clientId: process.env.AZURE_CLIENT_ID }),
  };
  if (credential !== "default") return make[credential]();
  const federated = process.env.AZURE_FEDERATED_TOKEN_FILE ? [make["workload-identity"]()] : [];
  return new identity.ChainedTokenCredential(make.environment(), ...federated, make.cli());
}

/** Gives the token for an origin. It is kept, since the Azure CLI takes a second each time that it is asked. */
export function tokens(site: Site): (origin: string) => Promise<string> {
  let credential: Promise<TokenCredential> | undefined;
  const held = new Map<string, AccessToken>();
  const asking = new Map<string, Promise<AccessToken>>();

  async function ask(origin: string): Promise<AccessToken> {
    try {
      credential ??= credentialFor(site);
      const token = await (await credential).getToken(`${origin}/.default`, {
        abortSignal: AbortSignal.timeout(60_000),
      });
      if (!token) throw new Error("none was given");
      held.set(origin, token);
      return token;
    } catch (error) {
      throw gateRefusal(
        "noAdapter",
        `No Azure token could be had with the ${site.credential} credential. Run \`az login\`, or set AZURE_TENANT_ID, ` +
          `AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, or scope with --adapter external.\n${messageOf(error)}`,
      );
    } finally {
      asking.delete(origin);
    }
  }

  return async (origin) => {
    const token = held.get(origin);
    const left = (token?.expiresOnTimestamp ?? 0) - Date.now();
    if (token && left > RENEW_MS) return token.token;
    const fresh = asking.get(origin) ?? ask(origin);
    asking.set(origin, fresh);
    if (!token || left < 30_000) return (await fresh).token;
    // A cancel must not wait for, or fail with, a renewal while the old token is good.
    fresh.catch(() => {});
    return token.token;
  };
}
