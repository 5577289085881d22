import { isRecord } from "../../../app/core/document.ts";
import { messageOf, Refusal } from "../../../app/core/errors.ts";
import type { Values } from "../../../app/core/kinds/experiment/values.ts";
import { send } from "./providers/send.ts";
import type { Scope } from "./scope.ts";

const SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const TIMEOUT_S = 30;

const refusal = (message: string) => new Refusal({ stage: "runtime", type: "InvalidExperiment", message });
const field = (value: unknown, key: string) => (isRecord(value) ? value[key] : undefined);

/** Logs in as the configuration says, and returns a reader of the KV store. */
export async function openVault(scope: Scope, signal: AbortSignal): Promise<(lookup: Values) => Promise<unknown>> {
  const { configuration: given, env, host } = scope;
  const address = given.vault_addr ?? env.VAULT_ADDR;
  if (!address) throw refusal('A secret is kept in Vault. Set "vault_addr" in the configuration, or VAULT_ADDR.');

  async function ask(path: string, headers: Record<string, string>, json?: Values): Promise<unknown> {
    const url = `${String(address).replace(/\/+$/, "")}/v1/${path}`;
    const request = { url, method: json ? "POST" : "GET", headers, body: json && JSON.stringify(json) };
    try {
      const verify = env.VAULT_CACERT ?? true;
      const { status, text } = await send(scope, { ...request, timeout: [TIMEOUT_S, TIMEOUT_S], verify }, signal);
      if (status !== 200) throw new Error(`status ${status}`);
      return JSON.parse(text);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw refusal(
        `Vault did not give ${path}: ${messageOf(error)}. Check the path, the mount point and the credentials.`,
      );
    }
  }

  async function logIn(): Promise<unknown> {
    const through = async (mount: unknown, json: Values) =>
      field(field(await ask(`auth/${mount}/login`, {}, json), "auth"), "client_token");
    if (given.vault_token) return given.vault_token;
    if (given.vault_role_id && given.vault_role_secret) {
      return through("approle", { role_id: given.vault_role_id, secret_id: given.vault_role_secret });
    }
    if (!given.vault_sa_role) return env.VAULT_TOKEN;
    const path = String(given.vault_sa_token_path || SERVICE_ACCOUNT_TOKEN);
    // A child reads it, so that on a runner the sandbox decides what a plan may read.
    const { code, stdout } = await host.spawn({
      name: "vault",
      run: ["cat", "--", path],
      cwd: scope.cwd,
      record: false,
    }).exited;
    if (code !== 0)
      throw refusal(`Could not read the service account's token at ${path}. Check "vault_sa_token_path".`);
    host.conceal(stdout.trim());
    return through(given.vault_k8s_mount_point ?? "kubernetes", { role: given.vault_sa_role, jwt: stdout.trim() });
  }

  const token = await logIn();
  if (!token) throw refusal('Vault needs "vault_token", "vault_role_id" with "vault_role_secret", or "vault_sa_role".');
  host.conceal(String(token));
  const isFirstVersion = String(given.vault_kv_version) === "1";
  return async ({ path, key }) => {
    const where = `${given.vault_secrets_mount_point ?? "secret"}/${isFirstVersion ? "" : "data/"}${path}`;
    const outer = field(await ask(where, { "X-Vault-Token": String(token) }), "data");
    const data = isFirstVersion ? outer : field(outer, "data");
    const value = typeof key === "string" ? field(data, key) : data;
    if (value === undefined) throw refusal(`Vault holds no ${key ? `key "${key}"` : "data"} at ${where}.`);
    return value;
  };
}
