import { join } from 'node:path';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { parse as parseJson } from 'jsonc-parser/lib/esm/main.js';
import type { Environment } from '../classify/types';
import { userHome } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { locate } from '../harnesses/lookup';
import type { Profile } from '../harnesses/types';
import { readText } from '../home/files';

export interface Start {
  env: Environment;
  args: string[];
  isConfined: boolean;
  /** The text of one of the harness's own files, named as in its profile. */
  read(path: string): string;
}

/** What the model is told. `folder` holds it under each name that a harness looks for. */
export interface Note {
  text: string;
  folder: string;
}

/** What one harness needs beyond its profile. */
interface Adapter {
  /** More variables that its settings name as the model's key. */
  modelKeys?(start: Start): string[];
  /** Folders that it writes, besides its home. */
  folders?(env: Environment): string[];
  /** JSON files that it writes outside those. */
  files?: string[];
  /** The arguments that turn its own sandbox off, if the person has turned that on. It cannot start when confined. */
  sandboxOff?(start: Start): string | undefined;
  /** What the person is told when it is confined. */
  whenConfined?: string;
  /** Arguments that go before the person's own. */
  args?(start: Start, note: Note | undefined): string[];
  env?(start: Start, note: Note): Environment;
}

export const NOTE_FILES = ['AGENTS.md', 'GEMINI.md', '.github/instructions/cmdwarden.instructions.md'] as const;
const NO_SANDBOX = 'danger-full-access';
const AWS_KEYS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'];

const namesIn = (text: string, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern), ([, name = '']) => name);

const codexConfig = ({ read }: Start): Record<string, unknown> =>
  attempt(() => parseToml(read('~/.codex/config.toml')) as Record<string, unknown>) ?? {};

/** The sandbox that the person chose for Codex, as against its default. */
function codexSandbox(start: Start): unknown {
  const line = start.args.join('\0');
  if (/(^|\0)--(yolo|dangerously-bypass-approvals-and-sandbox)(\0|$)/.test(line)) return NO_SANDBOX;
  const given =
    /(?:^|\0)(?:-s\0?|--sandbox[=\0]|sandbox_mode=["']?)(read-only|workspace-write|danger-full-access)/.exec(line);
  return given?.[1] ?? codexConfig(start).sandbox_mode;
}

function hasClaudeSandbox({ args, read }: Start): boolean {
  const files = ['.claude/settings.local.json', '.claude/settings.json', '~/.claude/settings.json'];
  const texts = [...args.filter((_, index) => args[index - 1] === '--settings'), ...files.map(read)];
  const choices = texts.map(
    (text) => (parseJson(text) as { sandbox?: { enabled?: boolean } } | null)?.sandbox?.enabled,
  );
  return choices.find((enabled) => enabled !== undefined) === true;
}

const ADAPTERS: Record<string, Adapter> = {
  'claude-code': {
    modelKeys: ({ env, read }) => [
      'ANTHROPIC_CUSTOM_HEADERS',
      'ANTHROPIC_FOUNDRY_API_KEY',
      ...(env.CLAUDE_CODE_USE_BEDROCK || read('~/.claude/settings.json').includes('_USE_BEDROCK') ? AWS_KEYS : []),
    ],
    files: ['~/.claude.json'],
    sandboxOff: (start) => (hasClaudeSandbox(start) ? `--settings '{"sandbox":{"enabled":false}}'` : undefined),
    // Of two such flags it takes the last, so the person's own stands.
    args: (_start, note) => (note ? ['--append-system-prompt', note.text] : []),
  },
  codex: {
    modelKeys: ({ args, read }) =>
      namesIn([read('~/.codex/config.toml'), ...args].join('\n'), /^[^#\n]*\benv_key\s*=\s*["']?(\w+)/gm),
    sandboxOff: (start) => ((codexSandbox(start) ?? NO_SANDBOX) === NO_SANDBOX ? undefined : `--sandbox ${NO_SANDBOX}`),
    whenConfined:
      "This takes the place of Codex's own sandbox, so its commands may write the project and use the network.",
    args(start, note) {
      const text = JSON.stringify([codexConfig(start).developer_instructions, note?.text].filter(Boolean).join('\n\n'));
      return [
        // Its daemon would run commands outside, with the environment of whichever session started it.
        ...(start.args.includes('--no-daemon') ? [] : ['--no-daemon']),
        ...(start.isConfined && !codexSandbox(start) ? ['-c', `sandbox_mode="${NO_SANDBOX}"`] : []),
        ...(note ? ['-c', `developer_instructions=${text}`] : []),
      ];
    },
  },
  gemini: {
    args: (_start, note) => (note ? [`--include-directories=${note.folder}`] : []),
  },
  copilot: {
    modelKeys({ env, read }) {
      const hasOther = env.COPILOT_GITHUB_TOKEN || env.COPILOT_PROVIDER_BASE_URL;
      const isSignedIn = /logged_?in_?user/i.test(read('~/.copilot/config.json'));
      return hasOther || isSignedIn ? ['COPILOT_PROVIDER_BEARER_TOKEN'] : ['GH_TOKEN', 'GITHUB_TOKEN'];
    },
    env: ({ env }, { folder }) => ({
      COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS, folder].filter(Boolean).join(),
    }),
  },
  opencode: {
    modelKeys: ({ read }) =>
      namesIn(
        ['~/.config/opencode/', '']
          .flatMap((folder) => ['json', 'jsonc'].map((end) => read(`${folder}opencode.${end}`)))
          .join(),
        /"apiKey"\s*:\s*"\{env:(\w+)\}/g,
      ),
    folders: (env) => [
      join(env.XDG_DATA_HOME || join(userHome(env), '.local/share'), 'opencode'),
      join(env.XDG_STATE_HOME || join(userHome(env), '.local/state'), 'opencode'),
    ],
    env({ env }, { folder }) {
      const own = (parseJson(env.OPENCODE_CONFIG_CONTENT ?? '') ?? {}) as { instructions?: string[] };
      const instructions = [own.instructions ?? [], join(folder, NOTE_FILES[0])].flat();
      return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...own, instructions }) };
    },
  },
};

export const adapterOf = ({ id }: Profile): Adapter => ADAPTERS[id] ?? {};

export function startOf(
  profile: Profile,
  env: Environment,
  { args, confine }: { args: string[]; confine: boolean },
): Start {
  return { env, args, isConfined: confine, read: (path) => attempt(() => readText(locate(profile, path, env))) ?? '' };
}

/** Where it keeps its settings, its login and its sessions. */
export function ownPlaces(profile: Profile, env: Environment): { folders: string[]; files: string[] } {
  const { folders, files = [] } = adapterOf(profile);
  return {
    folders: [locate(profile, profile.home, env), ...(folders?.(env) ?? [])],
    files: files.map((path) => locate(profile, path, env)),
  };
}
