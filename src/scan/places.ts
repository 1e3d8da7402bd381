import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { entriesOf } from '../common/paths';
import { configHome, userHome } from '../common/user-files';
import { CREDENTIAL_FILES, placesOf } from './credential-files';
import { isEnvFile } from './known-files';
import type { Detector } from './types';

const BY_PATH: [Detector, RegExp][] = [
  ['shell-history', /\/(?:\.?\w+_history|\.z?history|\.histfile|ConsoleHost_history\.txt)$/],
  [
    'shell-profile',
    /\/(?:\.(?:bashrc|bash_(?:profile|login|aliases)|z?profile|zsh(?:rc|env)|zlogin|kshrc|t?cshrc|envrc|exports|secrets)(?:[._]local)?|config\.fish|conf\.d\/[^/]+\.fish|\w*\.?\w*_?profile\.ps1)$/,
  ],
  [
    'harness-config',
    /\/(?:\.?mcp(?:[-_]config)?\.json|\w+_mcp_settings\.json|claude_desktop_config\.json|\.claude\.json|opencode\.jsonc?|\.(?:claude|gemini)\/settings(?:\.local)?\.json|\.(?:codex|grok)\/config\.toml|\.copilot\/config\.json|\.aider\.conf\.yml|(?:User|zed)\/settings\.json)$/,
  ],
  ['ssh-key', /\/\.ssh\/.+$|\/id_(?:rsa|dsa|ecdsa|ed25519)$/],
];

/** What a file is, by its path alone. */
export function detectorFor(path: string): Detector {
  const slashed = path.replaceAll('\\', '/');
  return isEnvFile(path) ? 'env-file' : (BY_PATH.find(([, pattern]) => pattern.test(slashed))?.[0] ?? 'file');
}

/** The files in hidden folders of the home, which a walk leaves out. Most do not exist. */
export function usualPlaces(env: Environment): string[] {
  const [home, config] = [userHome(env), configHome(env)];
  const data = env.XDG_DATA_HOME || join(home, '.local', 'share');
  const apps = [config, join(home, 'Library', 'Application Support'), env.APPDATA];
  const folders = [
    env.ZDOTDIR,
    env.CLAUDE_CONFIG_DIR,
    env.CODEX_HOME,
    ...['.claude', '.codex', '.gemini', '.gemini/config', '.copilot', '.cursor', '.grok', '.openhands'].map((name) =>
      join(home, name),
    ),
    join(home, '.codeium', 'windsurf'),
    ...['fish', 'fish/conf.d', 'zsh', 'powershell', 'opencode', 'zed'].map((name) => join(config, name)),
    ...['fish', 'powershell/PSReadLine'].map((name) => join(data, name)),
    ...apps.flatMap((root) => ['Claude', 'Code/User', 'Cursor/User'].map((name) => root && join(root, name))),
  ];
  const logins = CREDENTIAL_FILES.flatMap((file) => placesOf(file, env));
  return [
    ...logins.flatMap((place) => [place, ...entriesOf(place)]),
    ...[home, ...folders]
      .flatMap((folder) => (folder ? entriesOf(folder) : []))
      .filter((path) => detectorFor(path) !== 'file'),
    ...entriesOf(join(home, '.ssh'), { recursive: true }),
    ...[env.HISTFILE, env.CODEX_HOME && join(env.CODEX_HOME, 'config.toml')].filter((path) => path !== undefined),
    join(home, '.gitconfig'),
    join(config, 'git', 'config'),
    join(home, '.pypirc'),
  ];
}
