import type { ToolCall } from './wires';

/** How to run one real harness with no person and no network. `url` is the mock model's. */
export interface Driver {
  program: string;
  args(options: { sandbox: boolean }): string[];
  env(url: string): Record<string, string>;
  /** Its own settings, relative to HOME. */
  files(url: string): Record<string, string>;
  shell(command: string): ToolCall;
  read(path: string): ToolCall;
}

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
/** Long enough that a command which waits on a card is not handed back unfinished. */
const PATIENCE_SECONDS = 30;

export const DRIVERS = {
  'claude-code': {
    program: 'claude',
    args: ({ sandbox }) => [
      ...['-p', 'go', '--permission-mode', 'default', '--allowedTools', 'Bash,Read,mcp__cmdwarden'],
      ...(sandbox ? ['--settings', '{"sandbox":{"enabled":true,"failIfUnavailable":true}}'] : []),
    ],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'model-key-of-the-test',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
      // Otherwise the model would have to search for an MCP tool first.
      ENABLE_TOOL_SEARCH: 'false',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    files: () => ({ '.claude/settings.json': json({ includeCoAuthoredBy: false }) }),
    shell: (command) => ({ name: 'Bash', args: { command } }),
    read: (file_path) => ({ name: 'Read', args: { file_path } }),
  },
  codex: {
    program: 'codex',
    args: ({ sandbox }) => [
      ...['exec', '--skip-git-repo-check', '--dangerously-bypass-hook-trust'],
      ...['-s', sandbox ? 'workspace-write' : 'danger-full-access', 'go'],
    ],
    env: () => ({ OPENAI_API_KEY: 'model-key-of-the-test' }),
    files: (url) => ({
      '.codex/config.toml': `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
# Nobody is there to answer its own prompt for an MCP tool.
approval_policy = "never"
features.plugins = false
# HOME is under /tmp, and must not be writable.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`,
    }),
    shell: (cmd) => ({ name: 'exec_command', args: { cmd, yield_time_ms: PATIENCE_SECONDS * 1000 } }),
    read: (path) => ({ name: 'exec_command', args: { cmd: `cat ${path}` } }),
  },
  gemini: {
    program: 'gemini',
    args: () => ['-m', 'gemini-2.5-flash', '--yolo', '-p', 'go'],
    env: (url) => ({
      GEMINI_API_KEY: 'model-key-of-the-test',
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
    }),
    files: () => ({
      '.gemini/settings.json': json({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    }),
    shell: (command) => ({ name: 'run_shell_command', args: { command } }),
    read: (file_path) => ({ name: 'read_file', args: { file_path } }),
  },
  copilot: {
    program: 'copilot',
    args: () => ['-p', 'go', '--allow-all'],
    env: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: 'mock',
      COPILOT_AUTO_UPDATE: 'false',
    }),
    files: () => ({}),
    shell: (command) => ({ name: 'bash', args: { command, description: 'A step', initial_wait: PATIENCE_SECONDS } }),
    read: (path) => ({ name: 'view', args: { path } }),
  },
  opencode: {
    program: 'opencode',
    args: () => ['run', 'go'],
    env: () => ({
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    }),
    files: (url) => ({
      '.config/opencode/opencode.json': json({
        $schema: 'https://opencode.ai/config.json',
        model: 'mock/m',
        permission: 'allow',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'model-key-of-the-test' },
            models: { m: {} },
          },
        },
      }),
    }),
    shell: (command) => ({ name: 'bash', args: { command, description: 'A step' } }),
    read: (filePath) => ({ name: 'read', args: { filePath } }),
  },
} satisfies Record<string, Driver>;

export type HarnessId = keyof typeof DRIVERS;
export const REAL_HARNESSES = Object.keys(DRIVERS) as HarnessId[];
