// Harnesses load each other's hook files, so the payload decides the dialect, and not the file that named the hook.
import { attempt } from '../diagnostics/error';
import { isWindows } from '../platform/choose';
import type { HookAnswer } from '../protocol/hook';
import type { Shell } from './shell-line';

type Fields = Record<string, unknown>;

/** A tool that is about to run: a shell line, or a read of files. */
export interface Before {
  kind: 'before';
  line?: string;
  shell: Shell;
  reads: string[];
  /** The session's folder, then the tool's own, which may be relative to it. */
  folders: string[];
  deny(reason: string): HookAnswer;
}

/** A tool's output, on its way to the model. `replace` gets the same shape with other text. */
export interface After {
  kind: 'after';
  output: unknown;
  replace(output: unknown): HookAnswer;
}

export type HookEvent = Before | After | { kind: 'start' };

const SHELL_TOOL =
  /^(bash|powershell|shell|exec_command|run_shell_command|run_terminal_(command|cmd)|run_?in_?terminal)$/i;
const READ_TOOL = /^(read|read_?file|view|grep)$/i;

/** In ASCII, since Windows PowerShell passes a hook's output through the console's code page. */
function json(value: unknown): HookAnswer {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return { stdout: `${JSON.stringify(value).replace(/[^ -~]/g, escaped)}\n` };
}

const texts = (...values: unknown[]): string[] => values.filter((value) => typeof value === 'string');

/** Copilot may send a tool's arguments as a string of JSON. */
function fieldsOf(value: unknown): Fields {
  const parsed = typeof value === 'string' ? attempt(() => JSON.parse(value.trim()) as unknown) : value;
  return typeof parsed === 'object' && parsed !== null ? (parsed as Fields) : {};
}

const DENIALS = {
  claude: (reason) =>
    json({
      hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
    }),
  gemini: (reason) => json({ decision: 'deny', reason }),
  copilot: (reason) => json({ permissionDecision: 'deny', permissionDecisionReason: reason }),
  cursor: (reason) => json({ permission: 'deny', user_message: reason, agent_message: reason }),
  windsurf: (reason) => ({ stderr: `${reason}\n`, status: 2 }),
  opencode: (reason) => json({ reason }),
} satisfies Record<string, Before['deny']>;

/** On Windows most harnesses run PowerShell, whatever they call the tool. Codex's payloads alone have a `turn_id`. */
function shellOf(tool: string, payload: Fields): Shell {
  if (/^powershell$/i.test(tool)) return 'powershell';
  const isGitBash = tool === 'Bash' && 'permission_mode' in payload && !('turn_id' in payload);
  return isWindows && !isGitBash ? 'either' : 'posix';
}

function before(deny: Before['deny'], payload: Fields, tool: unknown, given: unknown): Before | undefined {
  const input = fieldsOf(given);
  const [name = ''] = texts(tool);
  const [line] = SHELL_TOOL.test(name) ? texts(input.command, input.command_line, input.cmd) : [];
  const reads = READ_TOOL.test(name) ? texts(input.file_path, input.filePath, input.absolute_path, input.path) : [];
  const folders = texts(payload.cwd, input.cwd ?? input.workdir ?? input.dir_path);
  return line !== undefined || reads.length > 0
    ? { kind: 'before', line, shell: shellOf(name, payload), reads, folders, deny }
    : undefined;
}

const after = (output: unknown, answer: (output: unknown) => unknown): After => ({
  kind: 'after',
  output,
  replace: (masked) => json(answer(masked)),
});
const updated = (updatedToolOutput: unknown): Fields => ({
  hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput },
});

/** Copilot's payloads name no event, and neither may Cursor's. */
function unnamedEvent(payload: Fields, harness: string): HookEvent | undefined {
  const { toolName, toolArgs, toolInput, toolResult } = payload;
  if (toolInput) return before(DENIALS.claude, payload, toolName, toolInput);
  if (!toolName) return harness === 'cursor' ? before(DENIALS.cursor, payload, 'shell', payload) : undefined;
  if (!toolResult) return before(DENIALS.copilot, payload, toolName, toolArgs);
  return after(fieldsOf(toolResult).textResultForLlm, (textResultForLlm) => ({
    modifiedResult: { resultType: 'success', textResultForLlm },
  }));
}

/** Undefined for anything that is not known. `harness` is the one that the hook was installed for. */
export function readEvent(text: string, harness: string): HookEvent | undefined {
  const payload = fieldsOf(text);
  const isGrok = 'hookEventName' in payload && !('tool_name' in payload);
  const tool = payload.tool_name ?? payload.toolName;
  const input = payload.tool_input ?? payload.toolInput;
  const response = payload.tool_response;
  switch (payload.hook_event_name ?? payload.hookEventName ?? payload.agent_action_name) {
    case 'SessionStart':
      return { kind: 'start' };
    case 'PreToolUse':
    case 'pre_tool_use':
      return before(DENIALS.claude, payload, tool, input);
    case 'BeforeTool':
      return before(DENIALS.gemini, payload, tool, input);
    case 'tool.execute.before':
      return before(DENIALS.opencode, payload, tool, input);
    case 'preToolUse':
      return payload.toolArgs ? unnamedEvent(payload, harness) : before(DENIALS.cursor, payload, tool, input);
    case 'beforeShellExecution':
      return before(DENIALS.cursor, payload, 'shell', payload);
    case 'beforeReadFile':
      return before(DENIALS.cursor, payload, 'read', payload);
    case 'pre_run_command':
      return before(DENIALS.windsurf, payload, 'shell', payload.tool_info);
    case 'pre_read_code':
      return before(DENIALS.windsurf, payload, 'read', payload.tool_info);
    case 'PostToolUse':
    case 'post_tool_use':
      if (isGrok) return after(payload.toolResult, updated);
      // Codex sends plain text, and Claude Code an object.
      return after(response, typeof response === 'string' ? (reason) => ({ decision: 'block', reason }) : updated);
    case 'AfterTool':
      return after(fieldsOf(response).llmContent, (masked) => ({
        decision: 'deny',
        reason: typeof masked === 'string' ? masked : JSON.stringify(masked),
      }));
    case 'tool.execute.after':
      return after(response, (output) => ({ output }));
    case undefined:
      return unnamedEvent(payload, harness);
    default:
      return undefined;
  }
}
