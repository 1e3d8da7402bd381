import { basename } from 'node:path';
import type { ProcessImage } from '../platform/types';
import { type Harness, harnessAt, harnessMarkedIn } from './harnesses';
import { type Identity, identityOf, type RealPath, REMOTE_EDITOR } from './identity';

export type Role = 'shell' | 'wrapper' | 'package-manager' | 'multiplexer' | 'editor' | 'ssh' | 'service' | 'other';

/** What a process is, as far as choosing a launcher goes. */
export interface Program {
  key: string;
  name: string;
  role: Role;
  /** The harness that this program is. */
  harness?: Harness;
  /** For a shell: the harness whose marker it started with. */
  startedBy?: Harness;
  /** For a shell: it reads a person's commands, and was given no command or script of its own. */
  interactive: boolean;
  /** For a shell: it was started as `login` and sshd start one. */
  isLogin: boolean;
  /** For a package manager: it runs a program that the person named, as `npx` does, or packages' own scripts. */
  task?: 'exec' | 'install';
  /** Orphans may become its children, so it need not have started the ones that it has. */
  adoptsOrphans: boolean;
  privileged: boolean;
}

const ROLES: Record<Exclude<Role, 'other'>, RegExp> = {
  shell: /^(sh|bash|dash|ash|zsh|fish|ksh(93)?|mksh|t?csh|nu|elvish|xonsh|pwsh|busybox)$/,
  wrapper: new RegExp(
    '^(env|xargs|timeout|time|nice|ionice|nohup|setsid|stdbuf|flock|watch|find|parallel|script|sudo|doas|su|runuser|' +
      'ssh-agent|dbus-run-session|direnv|cw-runner|g?make|just|git|git-.+|scalar|gh|lazygit|gitui|tig|fzf|starship|' +
      'less|vi|vim(\\..+)?|nvim)$',
  ),
  'package-manager':
    /^(npm|npx|pnpm|pnpx|yarn|bunx?|corepack|pip[\d.]*|pipx|uvx?|poetry|cargo|go|brew|gem|bundle|composer)$/,
  multiplexer: /^tmux$/,
  editor:
    /^(code|code-insiders|code-oss|code-server|codium|cursor|windsurf|zed|zed-editor|idea|pycharm|webstorm|goland)$/,
  ssh: /^sshd(-session)?$/,
  service: /^(systemd|init|launchd|crond?|atd)$/,
};

/** The shells and wrappers that are scripts. Someone's own `watch.js` or `script.js` is a launcher like any other. */
const TRANSPARENT_SCRIPT = /^(xonsh|parallel|git-[^.]+)$/;
const SMALL_INIT = /^(tini|tini-static|dumb-init|docker-init|catatonit)$/;
const SHELL_FLAG_WITH_VALUE = /^([-+][oO]|-C|--(rcfile|init-file|init-command))$/;

export function programOf(processName: string, image: ProcessImage, realPath: RealPath): Program {
  const identity = identityOf(processName, image, realPath);
  const name = basename(identity.path)
    .replace(/\.(exe|[cm]?js)$/, '')
    .replace(/-(cli|\d+(\.\d+)+)$/, '');
  const role = roleOf(name, identity);
  const isShell = role === 'shell';
  return {
    key: identity.key,
    name,
    role,
    // A script gives its name to the process, whatever runs it.
    harness: harnessAt(identity.path, name) ?? harnessAt('', processName),
    startedBy: isShell ? harnessMarkedIn(image.env) : undefined,
    interactive: isShell && !hasOwnCommands(image.argv.slice(identity.isScript ? 2 : 1)),
    isLogin: isShell && Boolean(image.argv[0]?.startsWith('-')),
    task: role === 'package-manager' ? taskOf(name, image.argv) : undefined,
    adoptsOrphans: role === 'service' || SMALL_INIT.test(name),
    privileged: image.privileged,
  };
}

function roleOf(name: string, { path, isScript }: Identity): Role {
  if (!isScript && REMOTE_EDITOR.test(path)) return 'editor';
  const role = (Object.keys(ROLES) as (keyof typeof ROLES)[]).find((each) => ROLES[each].test(name)) ?? 'other';
  return !isScript || role === 'package-manager' || TRANSPARENT_SCRIPT.test(basename(path)) ? role : 'other';
}

function hasOwnCommands(args: string[]): boolean {
  return args.some(
    (arg, index) =>
      !SHELL_FLAG_WITH_VALUE.test(args[index - 1] ?? '') && /^([^-+]|-[a-z]*c[a-z]*$|--command)/.test(arg),
  );
}

function taskOf(name: string, argv: string[]): Program['task'] {
  if (/^(npx|pnpx|bunx)$/.test(name)) return 'exec';
  const words = argv.flatMap((arg) => arg.split(' ')).filter((word) => !word.startsWith('-'));
  // The verb follows the program, or the interpreter and its script.
  const verb = words.slice(1, 3).find((word) => !word.includes('/') && word !== name) ?? 'install';
  if (/^(exec|x|dlx)$/.test(verb)) return 'exec';
  return /^(i|install|ci|add|update|up|upgrade|rebuild|sync)$/.test(verb) ? 'install' : undefined;
}
