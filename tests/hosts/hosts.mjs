// How each host is given Guichet's snippet and the stand-in model, with its telemetry off.
// Each function returns the files to write, the environment and the command.

export const HOSTS = {
  codex: (snippet, url) => ({
    files: {
      ".codex/config.toml": `model = "stand-in"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.stand-in = { name = "stand-in", base_url = "${url}/v1", wire_api = "responses" }
${snippet}`,
    },
    env: {},
    command: ["codex", "exec", "--skip-git-repo-check", "Use the tools."],
  }),

  "claude-code": (snippet, url) => ({
    files: { ".mcp.json": snippet },
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "stand-in",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // The stand-in does not search for tools, so they must be offered at once.
      ENABLE_TOOL_SEARCH: "false",
    },
    command: ["claude", "--print", "Use the tools.", "--mcp-config", ".mcp.json", "--allowedTools", "mcp__guichet"],
  }),

  opencode: (snippet, url) => ({
    files: {
      "opencode.json": JSON.stringify({
        ...JSON.parse(snippet),
        autoupdate: false,
        share: "disabled",
        model: "local/stand-in",
        provider: {
          local: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1` },
            models: { "stand-in": { modalities: { input: ["text", "image"], output: ["text"] } } },
          },
        },
      }),
    },
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1", npm_config_offline: "true" },
    command: ["opencode", "run", "Use the tools."],
  }),
};
