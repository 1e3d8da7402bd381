import { existsSync, lstatSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { thisBuild } from '../cli/build';
import { userHome } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { readText } from '../home/files';
import type { HomePaths } from '../home/paths';
import { entriesOf, isWithin, resolvedPath } from '../platform/confinement/paths';
import type { Boundary } from '../platform/confinement/types';
import { CREDENTIAL_FILES, placesOf } from '../scan/credential-files';
import { secretFileAt } from '../scan/known-files';
import { MIN_SECRET_LENGTH } from '../secrets/finder';
import { plainText } from '../ssh/config';
import { CACHES, CREDENTIALS, PUBLIC_SSH_FILE, SETTINGS_FILE, STARTUP_FILES } from './places';

export interface Needs {
  paths: HomePaths;
  env: Environment;
  project: string[];
  /** The harness's settings and login. */
  own: string[];
  /** From the person's flags. They open even what is hidden. */
  read: string[];
  write: string[];
  sockets: string[];
  usual: Partial<Boundary>;
  /** Credentials that were taken out of its environment. */
  values: string[];
}

/** The rest of CmdWarden's home is what shims and clients read. */
const PRIVATE_ENTRY = /^(vault|audit|journal|policy|last-use|originals)/;
const TEMPORARY = ['/tmp', '/var/tmp'];

const resolved = (paths: (string | undefined)[]): string[] => [
  ...new Set(paths.flatMap((path) => (path ? [resolvedPath(path)] : []))),
];

/** Where a `.git` file says that the repository's data is. */
export function gitFolderOf(dotGit: string): string | undefined {
  const target = /^gitdir: (.+)/.exec(attempt(() => readText(dotGit)) ?? '')?.[1]?.trim();
  return target && resolvedPath(resolve(dirname(dotGit), target));
}

/** A worktree's data lies in its main repository. `.git` can be rewritten from inside, so that must point back. */
function sharedRepository(dotGit: string): string[] {
  const gitDir = gitFolderOf(dotGit);
  if (!gitDir) return [];
  const back = attempt(() => readText(join(gitDir, 'gitdir')))?.trim();
  if (back && basename(dirname(gitDir)) === 'worktrees' && resolvedPath(resolve(gitDir, back)) === dotGit)
    return [dirname(dirname(gitDir))];
  const worktree = /^\s*worktree = (.+)/m.exec(attempt(() => readText(join(gitDir, 'config'))) ?? '')?.[1];
  return worktree && resolvedPath(resolve(gitDir, worktree)) === dirname(dotGit) ? [gitDir] : [];
}

/** The repository that this folder is in, or else the folder. */
export function projectFolders(cwd: string, env: Environment): string[] {
  const home = resolvedPath(userHome(env));
  const isShared = (folder: string): boolean => isWithin(home, folder) || resolved(TEMPORARY).includes(folder);
  for (let folder = cwd; !isShared(folder); folder = dirname(folder)) {
    const dotGit = join(folder, '.git');
    if (existsSync(dotGit)) return [folder, ...sharedRepository(dotGit)];
  }
  return [cwd];
}

/** `cw harden ssh` leaves the public key in a key's place, and git names that file to sign. */
function isPublicKey(path: string): boolean {
  return /^(ssh|ecdsa)-\S+ AAAA\S+[^\n]*\n?$/.test(attempt(() => plainText(path)) ?? '');
}

function credentialPaths(home: string, env: Environment): { hidden: string[]; settings: string[] } {
  const known = CREDENTIAL_FILES.flatMap((file) => placesOf(file, env));
  const inSsh = entriesOf(join(home, '.ssh'));
  const isPublic = (path: string): boolean => PUBLIC_SSH_FILE.test(basename(path)) || isPublicKey(path);
  const named = [env.XAUTHORITY, env.GNUPGHOME, env.GOOGLE_APPLICATION_CREDENTIALS, env.HISTFILE];
  const moved = Object.entries({ '.config/': env.XDG_CONFIG_HOME, '.local/share/': env.XDG_DATA_HOME }).flatMap(
    ([usual, base]) =>
      base
        ? CREDENTIALS.filter((path) => path.startsWith(usual)).map((path) => join(base, path.slice(usual.length)))
        : [],
  );
  const listed = CREDENTIALS.map((path) => join(home, path));
  // A key may be a link to somewhere else.
  const hidden = resolved([...known, ...listed, ...moved, ...named, ...inSsh.filter((path) => !isPublic(path))]);
  const harmless = known.filter((path) => SETTINGS_FILE.test(basename(path)) && !secretFileAt(path, env));
  return {
    hidden: hidden.filter((path) => !isWithin(home, path) && !/^\/dev\/(?!shm\/)/.test(path)),
    settings: resolved([...harmless, ...inSsh.filter(isPublic)]).filter((path) => existsSync(path)),
  };
}

/** A start-up file that exports a credential would show it, and a login shell would set it again. */
function holdsAny(path: string, values: string[]): boolean {
  const text = attempt(() => plainText(path)) ?? '';
  return values.some((value) => value.length >= MIN_SECRET_LENGTH && text.includes(value));
}

/** A cache may be a link to another disk. One to elsewhere in the home would open what is not a cache. */
function cachesIn(home: string): string[] {
  return CACHES.map((path) => join(home, path)).filter(
    (path) => resolvedPath(path) === path || !isWithin(resolvedPath(path), home),
  );
}

/** A program may open `/dev/stdout` again, when that is a file. */
function ownStreams(): string[] {
  return resolved(['/dev/stdout', '/dev/stderr']).filter((path) => attempt(() => lstatSync(path).isFile()));
}

export function boundaryFor({ paths, env, project, usual, ...needs }: Needs): Boundary {
  const home = resolvedPath(userHome(env));
  const root = resolvedPath(paths.root);
  const [own, read, write] = [resolved(needs.own), resolved(needs.read), resolved(needs.write)];
  const forbidden = [...project, ...read, ...write].find((path) => isWithin(path, root));
  if (forbidden) {
    const fix = 'Start it in your project, and name no path in there.';
    throw new CwError('CW_USAGE', `${forbidden} is part of CmdWarden's own files`, fix);
  }
  if (write.includes('/'))
    throw new CwError('CW_USAGE', 'it cannot be confined and write everywhere', 'Name a folder, or add --no-confine.');
  // A container's shell starts in the root, which holds the system and its devices.
  const opened = project.filter((folder) => folder !== '/');
  const startup = resolved([env.ZDOTDIR, env.ENV, env.BASH_ENV, ...STARTUP_FILES.map((path) => join(home, path))]);
  const credentials = credentialPaths(home, env);
  credentials.hidden.push(...startup.filter((path) => holdsAny(path, needs.values)));
  const isOwn = (path: string): boolean => own.some((folder) => isWithin(path, folder));
  const isAllowed = (path: string): boolean =>
    write.includes(path) || read.some((folder) => isWithin(path, folder) && !isWithin(home, folder));
  const hidden = [
    root,
    ...resolved(usual.hidden ?? []),
    ...credentials.hidden.filter((path) => !isOwn(path) && !isAllowed(path)),
  ];
  const isOpen = (path: string): boolean => !credentials.hidden.some((closed) => isWithin(path, closed));
  // The home folder is never writable whole: a new start-up file could be put there.
  const inHome = [...project, ...write].some((folder) => isWithin(home, folder)) ? entriesOf(home) : [];
  const plain = inHome.filter(
    (path) => !/^\.(?!git$)/.test(basename(path)) && attempt(() => !lstatSync(path).isSymbolicLink()),
  );
  const temporary = resolved([...TEMPORARY, tmpdir()]);
  const scratch = [...temporary, ...resolved([env.XDG_CACHE_HOME, ...cachesIn(home)])];
  // CmdWarden's package, and the settings that hold fish's profile, may lie in a temporary folder.
  const elsewhere = resolved([dirname(thisBuild().dir), env.XDG_CONFIG_HOME]).filter(
    (path) =>
      existsSync(path) && !scratch.includes(path) && ![...opened, ...write].some((folder) => isWithin(path, folder)),
  );
  const forShims = entriesOf(root).filter((path) => !PRIVATE_ENTRY.test(basename(path)));
  return {
    hidden,
    shown: [
      ...forShims,
      ...credentials.settings,
      ...read.filter((path) => !isOpen(path) && !hidden.some((each) => isWithin(each, path))),
    ],
    writable: [
      ...[...opened, ...plain, ...scratch].filter(isOpen),
      ...own,
      ...write,
      ...ownStreams(),
      ...(usual.writable ?? []),
    ],
    frozen: [
      home,
      ...elsewhere,
      ...resolved([paths.runLink && dirname(paths.runLink)]),
      ...startup.filter((path) => !write.includes(path)),
    ],
    temporary: temporary.filter((path) => ![...opened, ...write].some((folder) => isWithin(path, folder))),
    sockets: resolved([paths.run, ...needs.sockets, ...(usual.sockets ?? [])]),
  };
}
