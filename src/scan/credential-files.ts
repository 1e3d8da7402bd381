import { delimiter, join } from 'node:path';
import type { Environment } from '../classify/types';
import { configHome, userHome } from '../common/user-files';
import { isStandIn } from './values';

/** A file in which a tool keeps its login. */
export interface CredentialFile {
  /** As `cw harden` names it. */
  tool?: string;
  what: string;
  paths(home: string, env: Environment): (string | undefined)[];
  /** The first group is a credential. A pattern, not a parser, so that a damaged file is searched too. */
  credential: RegExp;
  /** For a file that `cw harden` does not empty. */
  advice?: string;
  /** What stands before a value, on its line, when `cw harden` leaves that value where it is. */
  stays?: RegExp;
}

/** A field of JSON, YAML or INI, commented out or not. */
function field(names: string): RegExp {
  return new RegExp(String.raw`(?<![\w-])(?:${names})["']?[ \t]*[:=][ \t]*(?:[|>]-?\s+)?["']?([^\s"',{}]+)`, 'dgi');
}

const azure = (home: string, env: Environment): string => env.AZURE_CONFIG_DIR || join(home, '.azure');

export const CREDENTIAL_FILES: CredentialFile[] = [
  {
    tool: 'gh',
    what: 'gh login',
    paths: (_home, env) => [env.GH_CONFIG_DIR, join(configHome(env), 'gh')].map((dir) => dir && join(dir, 'hosts.yml')),
    credential: field('oauth_token'),
  },
  {
    tool: 'git',
    what: 'git login',
    paths: (home, env) => [join(home, '.git-credentials'), join(configHome(env), 'git', 'credentials')],
    credential: /:\/\/(?:[^\s/:@]*:)?(\S+)@/dg,
  },
  {
    tool: 'az',
    what: 'az login',
    paths: (home, env) =>
      ['msal_token_cache.json', 'service_principal_entries.json', 'accessTokens.json'].map((name) =>
        join(azure(home, env), name),
      ),
    credential: field('secret|client_secret|client_assertion|accessToken|refreshToken'),
  },
  {
    tool: 'docker',
    what: 'docker login',
    paths: (home, env) => [env.DOCKER_CONFIG, join(home, '.docker')].map((dir) => dir && join(dir, 'config.json')),
    credential: field('auth|password|identitytoken|registrytoken'),
  },
  {
    tool: 'aws',
    what: 'aws key',
    paths: (home, env) => [
      env.AWS_SHARED_CREDENTIALS_FILE,
      env.AWS_CONFIG_FILE,
      ...['credentials', 'config'].map((name) => join(home, '.aws', name)),
    ],
    credential: field('aws_secret_access_key|aws_session_token|aws_security_token'),
    stays: /^\s*[#;]/,
  },
  {
    what: 'cached aws session',
    paths: (home) => ['sso', 'cli'].map((name) => join(home, '.aws', name, 'cache')),
    credential: field('accessToken|refreshToken|SecretAccessKey'),
    advice: 'aws sso logout',
  },
  {
    tool: 'kubectl',
    what: 'kubectl login',
    paths: (home, env) => [...(env.KUBECONFIG?.split(delimiter) ?? []), join(home, '.kube', 'config')],
    credential: field('token|password|client-key-data|client-secret|(?:id|access|refresh)-token'),
    stays: /^\s*#|(password|-secret|-token)["']?\s*:[\s"']*$/,
  },
  {
    tool: 'npm',
    what: 'npm login',
    paths: (home, env) => [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, join(home, '.npmrc')],
    credential: /(?<![\w-])_(?:authToken|auth|password)[ \t]*=[ \t]*["']?([^\s"']+)/dgi,
    stays: /^\s*[#;_]/,
  },
  {
    what: 'netrc password',
    paths: (home, env) => [env.NETRC, join(home, '.netrc'), join(home, '_netrc')],
    credential: /(?<!\S)password\s+"?([^\s"]+)/dg,
  },
  {
    what: 'login of a harness',
    paths: (home, env) => [
      join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), '.credentials.json'),
      join(env.CODEX_HOME || join(home, '.codex'), 'auth.json'),
      join(home, '.gemini', 'oauth_creds.json'),
      join(env.XDG_DATA_HOME || join(home, '.local', 'share'), 'opencode', 'auth.json'),
    ],
    credential: field('access_?token|refresh_?token|OPENAI_API_KEY|key|access|refresh'),
    advice: "sign out of the harness, or switch it to the system's keyring",
  },
];

/** Each file, or folder of files, where the tool would look. */
export function placesOf(file: CredentialFile, env: Environment): string[] {
  return file.paths(userHome(env), env).filter((path): path is string => Boolean(path));
}

export function credentialsIn(file: CredentialFile, text: string): { value: string; start: number; end: number }[] {
  return [...text.matchAll(file.credential)].flatMap(({ 1: value = '', indices }) => {
    const [start, end] = indices?.[1] ?? [0, 0];
    return isStandIn(value) || value === '$' ? [] : [{ value, start, end }];
  });
}
