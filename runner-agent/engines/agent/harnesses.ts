import { ENDPOINT, INSIDE } from "./layout.ts";

/** Longer than the longest `tool.latency`. */
const HOOK_TIMEOUT_S = 700;

const command = (name: string) => `${INSIDE.kit}/bin/${name}`;
const each = <Value>(names: readonly string[], value: (name: string) => Value) =>
  Object.fromEntries(names.map((name) => [name, value(name)]));

function hooks(events: string[], extra: object = {}) {
  const hook = { type: "command", command: command("shakedown-gate"), timeout: HOOK_TIMEOUT_S, ...extra };
  return { hooks: each(events, () => [{ matcher: "*", hooks: [hook] }]) };
}

/** The files of a fresh home that point Claude Code, Codex and OpenCode at the proxies and the gate. */
export function homeFiles(servers: readonly string[]): Record<string, string> {
  const mcpServers = each(servers, (name) => ({ command: command("shakedown-mcp"), args: [name] }));
  return {
    ".claude/settings.json": JSON.stringify(
      hooks(["PreToolUse", "PostToolUse", "PostToolUseFailure"], { onFailure: "block" }),
    ),
    // Servers given for the project here take precedence over those of the same name in its .mcp.json.
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      projects: { [INSIDE.workspace]: { hasTrustDialogAccepted: true, mcpServers } },
    }),
    ".mcp.json": JSON.stringify({ mcpServers }),
    ".codex/hooks.json": JSON.stringify(hooks(["PreToolUse", "PostToolUse"])),
    ".codex/config.toml": codexConfig(servers),
  };
}

const codexConfig = (servers: readonly string[]) => `model_provider = "shakedown"
check_for_update_on_startup = false

[features]
plugins = false
apps = false

[analytics]
enabled = false

[model_providers.shakedown]
name = "Shakedown"
base_url = "${ENDPOINT}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
${servers.map((name) => `\n[mcp_servers.${name}]\ncommand = "${command("shakedown-mcp")}"\nargs = ["${name}"]\n`).join("")}`;

export function harnessEnv(servers: readonly string[], token: string): Record<string, string> {
  const opencode = {
    provider: each(["anthropic", "openai"], () => ({ options: { baseURL: `${ENDPOINT}/v1`, apiKey: token } })),
    mcp: each(servers, (name) => ({ type: "local", command: [command("shakedown-mcp"), name] })),
    plugin: [`file://${INSIDE.kit}/opencode-plugin.mjs`],
    autoupdate: false,
    share: "disabled",
  };
  return {
    ...each(["ANTHROPIC_BASE_URL", "OPENAI_HOST", "SHAKEDOWN_ENDPOINT"], () => ENDPOINT),
    ...each(["OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_BASE_URL"], () => `${ENDPOINT}/v1`),
    ...each(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], () => token),
    SHAKEDOWN_MCP_SERVERS: servers.join(","),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_PROJECT_DIR: INSIDE.workspace,
    IS_SANDBOX: "1",
    OPENCODE_CONFIG_CONTENT: JSON.stringify(opencode),
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  };
}
