import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { splitWords } from '../classify/split-words';
import type { Environment } from '../classify/types';
import { tilde } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { profileNamed } from '../harnesses/lookup';
import type { Profile } from '../harnesses/types';
import type { HomePaths } from '../home/paths';
import { findProgram } from '../inject/command';
import { chooseConfinement } from '../platform/confinement';
import { accessIn, resolvedPath } from '../platform/confinement/paths';
import type { Boundary, Confinement } from '../platform/confinement/types';
import { kindOfSetting } from '../scan/find-secrets';
import { isSecretName } from '../secrets/reference';
import { adapterOf, ownPlaces, startOf } from './adapters';
import { boundaryFor, gitFolderOf, projectFolders } from './boundary';
import { hostsFor } from './services';
import { isVaultClosed } from './status';

export interface Options {
  harness: string;
  args: string[];
  command?: string;
  allowCommands: string[];
  keep: string[];
  confine: boolean;
  allowRead: string[];
  allowWrite: string[];
  allowSockets: string[];
}

/** What `cw run` would do. It holds no value, and making it changes nothing. */
export interface GuardPlan {
  harness: string;
  name: string;
  program: string;
  /** A program that `--command` names may be a wrapper or a shell, which knows none of the harness's flags. */
  takesItsFlags: boolean;
  replaced: { variable: string; hosts: string[] }[];
  /** Credentials that stay as they are. */
  kept: string[];
  allowed: string[][];
  confinement: { by: string; project: string[]; boundary: Boundary; remarks: string[] } | null;
}

/** CmdWarden's own settings, those that the proxy's replace, and ones that only look like credentials. */
const NO_CREDENTIAL = /^(CW_\w+|https?_proxy|GIT_CONFIG_KEY_\d+|GPG_KEYS?|SSH_AUTH_SOCK|LS_COLORS)$/i;

function programOf(profile: Profile, { command }: Options, env: Environment): string {
  const place = { cwd: process.cwd(), path: env.PATH };
  if (command !== undefined) return resolve(findProgram(command, place));
  const [name] = profile.programs;
  const found = name && attempt(() => findProgram(name, place));
  if (found) return found;
  const fix = `Name its program with \`cw run ${profile.id} --command PATH\`.`;
  if (name) throw new CwError('CW_NO_TOOL', `there is no ${name} on PATH`, `Install ${profile.name}. ${fix}`);
  throw new CwError('CW_USAGE', `${profile.name} is part of an editor, and has no command of its own`, fix);
}

function wordsOf(line: string, env: Environment): string[] {
  const words = splitWords(line, { comments: false });
  if (!words?.[0]) {
    const fix = "Write it as in --allow-command 'npm test'.";
    throw new CwError('CW_USAGE', '--allow-command needs a command, with its quotes closed', fix);
  }
  findProgram(words[0], { cwd: process.cwd(), path: env.PATH });
  return words;
}

export function systemConfinement(): Confinement {
  const found = chooseConfinement();
  if (!('cause' in found)) return found;
  const fix =
    found.remedy && `${found.remedy} Or add --no-confine to start it guarded, but free to do all that you can.`;
  throw new CwError('CW_NO_CONFINEMENT', `this system cannot confine a harness: ${found.cause}`, fix);
}

export function confinementFor(
  paths: HomePaths,
  options: Options,
  env: Environment,
  values: string[],
): GuardPlan['confinement'] {
  if (!options.confine) return null;
  if (isVaultClosed(paths) && 'cause' in chooseConfinement()) {
    const fix = 'Add --no-confine: the harness then stays confined as this shell is.';
    throw new CwError('CW_NO_CONFINEMENT', 'this shell is confined already, and no second sandbox starts in it', fix);
  }
  const confinement = systemConfinement();
  const { allowRead: read, allowWrite: write, allowSockets: sockets } = options;
  const missing = [...read, ...write, ...sockets].find((path) => !existsSync(path));
  if (missing !== undefined)
    throw new CwError('CW_USAGE', `${missing} does not exist`, 'Make it first, or check the path.');
  const project = projectFolders(process.cwd(), env);
  const own = Object.values(ownPlaces(profileNamed(options.harness), env)).flat();
  const boundary = boundaryFor({ paths, env, project, own, read, write, sockets, values, usual: confinement.usual() });
  const [folder = ''] = project;
  const isClosed = !confinement.takesNewFiles(boundary, folder);
  const gitFolder = gitFolderOf(join(folder, '.git'));
  const remarks = [
    // The confinement that it starts in still holds.
    !isVaultClosed(paths) && confinement.shortfall,
    isClosed &&
      `No new file can be made directly in ${tilde(folder, env)}, which holds protected ones. Start in a project's own folder.`,
    gitFolder &&
      accessIn(boundary)(gitFolder) !== 'write' &&
      `It cannot commit: this repository's data is in ${tilde(gitFolder, env)}. Open that with --allow-write.`,
  ];
  return { by: confinement.name, project, boundary, remarks: remarks.filter((line) => typeof line === 'string') };
}

export function planGuard(paths: HomePaths, options: Options, env: Environment): GuardPlan {
  const profile = profileNamed(options.harness);
  const program = programOf(profile, options, env);
  const takesItsFlags =
    options.command === undefined || profile.folders.some((part) => resolvedPath(program).includes(part));
  const [adapter, start] = [adapterOf(profile), startOf(profile, env, options)];
  const modelKeys = adapter.modelKeys?.(start) ?? [];
  const stays = new Set([...profile.modelKeys, ...modelKeys, ...options.keep]);
  const credentials = Object.keys(env)
    .filter((variable) => !NO_CREDENTIAL.test(variable) && !variable.startsWith('BASH_FUNC_'))
    .filter((variable) => kindOfSetting(variable, env[variable] ?? ''))
    .sort();
  const unnamed = options.keep.find((variable) => !isSecretName(variable));
  if (unnamed !== undefined)
    throw new CwError('CW_USAGE', "--keep takes a variable's name", 'Write it as in --keep MY_KEY.');
  const replaced = credentials.filter((variable) => !stays.has(variable));
  const confined = confinementFor(
    paths,
    options,
    env,
    replaced.map((variable) => env[variable] ?? ''),
  );
  const off = confined && takesItsFlags && adapter.sandboxOff?.(start);
  if (off) {
    const fix = `Choose one: add --no-confine to keep its own, or give it \`${off}\` after the -- to keep CmdWarden's.`;
    throw new CwError('CW_NO_CONFINEMENT', `${profile.name}'s own sandbox is on, and cannot start inside another`, fix);
  }
  if (takesItsFlags && adapter.whenConfined) confined?.remarks.unshift(adapter.whenConfined);
  return {
    harness: profile.id,
    name: profile.name,
    program,
    takesItsFlags,
    replaced: replaced.map((variable) => ({ variable, hosts: hostsFor(variable, env) })),
    kept: credentials.filter((variable) => stays.has(variable)),
    allowed: options.allowCommands.map((line) => wordsOf(line, env)),
    confinement: confined,
  };
}
