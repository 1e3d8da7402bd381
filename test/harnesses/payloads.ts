// Each harness's side of its hook, written out by hand so that it does not depend on the profiles.
const claudeDenial = ({ stdout }) => {
  const { hookEventName, permissionDecision, permissionDecisionReason } = JSON.parse(stdout).hookSpecificOutput;
  return hookEventName === 'PreToolUse' && permissionDecision === 'deny' && permissionDecisionReason;
};
const denial = (verdict, reason) => (outcome) => {
  const answer = JSON.parse(outcome.stdout);
  return answer[verdict] === 'deny' && answer[reason];
};
export const named = (hook_event_name, tool_name) => (command) => ({
  hook_event_name,
  tool_name,
  tool_input: { command },
});

export const HOOKS = {
  claude: {
    file: '.claude/settings.json',
    line: ({ hooks }) => hooks.PreToolUse[0].hooks[0].command,
    payload: named('PreToolUse', 'Bash'),
    reason: claudeDenial,
  },
  codex: {
    file: '.codex/hooks.json',
    line: ({ hooks }) => hooks.PreToolUse[0].hooks[0].command,
    payload: named('PreToolUse', 'Bash'),
    reason: claudeDenial,
  },
  gemini: {
    file: '.gemini/settings.json',
    line: ({ hooks }) => hooks.BeforeTool[0].hooks[0].command,
    payload: named('BeforeTool', 'run_shell_command'),
    reason: denial('decision', 'reason'),
  },
  copilot: {
    file: '.copilot/hooks/cmdwarden.json',
    line: ({ version, hooks }) => version === 1 && hooks.preToolUse[0].bash,
    payload: (command) => ({ toolName: 'bash', toolArgs: JSON.stringify({ command }) }),
    reason: denial('permissionDecision', 'permissionDecisionReason'),
  },
  cursor: {
    file: '.cursor/hooks.json',
    line: ({ version, hooks }) => version === 1 && hooks.beforeShellExecution[0].command,
    payload: (command) => ({ hook_event_name: 'beforeShellExecution', command, sandbox: false }),
    reason: denial('permission', 'agent_message'),
  },
  grok: {
    file: '.grok/hooks/cmdwarden.json',
    line: ({ hooks }) => hooks.PreToolUse[0].hooks[0].command,
    payload: (command) => ({ hookEventName: 'pre_tool_use', toolName: 'run_terminal_command', toolInput: { command } }),
    reason: claudeDenial,
  },
  windsurf: {
    file: '.codeium/windsurf/hooks.json',
    line: ({ hooks }) => hooks.pre_run_command[0].command,
    payload: (command_line) => ({ agent_action_name: 'pre_run_command', tool_info: { command_line } }),
    reason: ({ status, stdout, stderr }) => status === 2 && stdout === '' && stderr,
  },
  vscode: {
    file: '.copilot/hooks/cmdwarden-vscode.json',
    line: ({ hooks }) => hooks.PreToolUse[0].command,
    payload: named('PreToolUse', 'run_in_terminal'),
    reason: claudeDenial,
  },
};
