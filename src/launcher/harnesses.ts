import type { Environment } from '../classify/types';

export interface Harness {
  id: string;
  name: string;
  /** Names of its program or script. */
  programs: string[];
  /** Parts of the path that it is installed under. */
  folders: string[];
  /** Variables that it sets for the commands that it runs, and never in a person's terminal. */
  markers: string[];
}

export const HARNESSES: readonly Harness[] = [
  {
    id: 'claude-code',
    name: 'Claude Code',
    programs: ['claude'],
    folders: ['/@anthropic-ai/claude-code', '/@anthropic-ai/claude-agent-sdk', '/claude/versions/'],
    // CLAUDECODE is left out: its editor extensions set that in the person's terminal too.
    markers: ['CLAUDE_CODE_SESSION_ID'],
  },
  { id: 'codex', name: 'Codex', programs: ['codex'], folders: ['/@openai/codex'], markers: ['CODEX_THREAD_ID'] },
  { id: 'gemini', name: 'Gemini CLI', programs: ['gemini'], folders: ['/@google/gemini-cli'], markers: ['GEMINI_CLI'] },
  {
    id: 'copilot',
    name: 'Copilot CLI',
    programs: ['copilot'],
    folders: ['/@github/copilot'],
    markers: ['COPILOT_CLI'],
  },
  { id: 'opencode', name: 'OpenCode', programs: ['opencode'], folders: ['/opencode-ai/'], markers: ['OPENCODE_PID'] },
  {
    id: 'cursor',
    name: 'Cursor agent',
    programs: ['cursor-agent'],
    folders: ['/cursor-agent/'],
    markers: ['CURSOR_AGENT'],
  },
  { id: 'grok', name: 'Grok', programs: ['grok'], folders: [], markers: ['GROK_AGENT'] },
  { id: 'windsurf', name: 'Windsurf Cascade', programs: [], folders: [], markers: ['WINDSURF_CASCADE_TERMINAL'] },
  { id: 'vscode', name: 'VS Code agent', programs: [], folders: [], markers: ['COPILOT_AGENT'] },
  { id: 'agent', name: 'An AI agent', programs: [], folders: [], markers: ['AI_AGENT'] },
];

export function harnessAt(path: string, name: string): Harness | undefined {
  return HARNESSES.find(
    ({ programs, folders }) => programs.includes(name) || folders.some((part) => path.includes(part)),
  );
}

export function harnessMarkedIn(env: Environment): Harness | undefined {
  return HARNESSES.find(({ markers }) => markers.some((marker) => env[marker]));
}
