import { basename } from 'node:path';
import type { ProcessImage } from '../platform/types';
import { ANY_AGENT, type Harness, harnessAt, harnessMarkedIn } from './harnesses';
import {
  type Identity,
  identityOf,
  type RealPath,
  REMOTE_EDITOR,
  SHELL_FLAG_WITH_VALUE,
  shellScriptOf,
} from './identity';
import { onMacos } from './macos';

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
  /** It is `cw mcp serve`, which does only what a model says. */
  servesModel?: boolean;
  /** For a shell: it reads a person's commands, and was given no command or script of its own. */
  interactive: boolean;
  /** For a shell: the script that it runs, which is a launcher only once it is enrolled. */
  script?: { key: string; name: string };
  /** For a shell: it was started as `login` and sshd start one. */
  isLogin: boolean;
  /** For a package manager: it runs a program that the person named, as `npx` does, or packages' own scripts. */
  task?: 'exec' | 'install';
  /** Orphans may become its children, so it need not have started the ones that it has. */
  adoptsOrphans: boolean;
  privileged: boolean;
  /** On macOS, the app that it was started under. It stays after launchd has adopted the process. */
  responsible?: Program;
}

const ROLES: Record<Exclude<Role, 'other'>, RegExp> = {
  shell: /^(sh|bash|dash|ash|zsh|fish|ksh(93)?|mksh|t?csh|nu|elvish|xonsh|pwsh|powershell|cmd|busybox)$/,
  wrapper: new RegExp(
    '^(env|xargs|timeout|time|nice|ionice|nohup|setsid|stdbuf|flock|watch|find|parallel|script|sudo|doas|su|runuser|' +
      'ssh-agent|dbus-run-session|direnv|winpty|cw-runner|g?make|just|git|git-.+|scalar|gh|lazygit|gitui|tig|fzf|starship|' +
      'ssh|scp|sftp|rsync|autossh|sshfs|mosh|ssh-copy-id|' +
      'less|vi|view|vim(\\..+)?|nvim|nano|hx|helix|kak|micro|lf|yazi)$',
  ),
  'package-manager':
    /^(npm|npx|pnpm|pnpx|yarn|bunx?|corepack|pip[\d.]*|pipx|uvx?|poetry|cargo|go|brew|gem|bundle|composer)$/,
  multiplexer: /^tmux$/,
  editor:
    /^(code|code-insiders|code - insiders|vscodium|code-oss|code-server|codium|cursor|windsurf|zed|zed-editor|idea|pycharm|webstorm|goland)(64)?$/,
  ssh: /^sshd(-session)?$/,
  service: /^(systemd|init|launchd|crond?|atd)$/,
};

/** The shells and wrappers that are scripts. Someone's own `watch.js` or `script.js` is a launcher like any other. */
const TRANSPARENT_SCRIPT = /^(xonsh|parallel|mosh|ssh-copy-id|git-[^.]+)$/;
const SMALL_INIT = /^(tini|tini-static|dumb-init|docker-init|catatonit)$/;
const EXEC_VERB = /^(exec|x|dlx)$/;
const RUN_VERB = /^(run|run-script|start|test|t)$/;
/** With npm's many spellings of each. */
const INSTALL_VERB =
  /^(i|in|ins.*|isnt.*|it|ci|cit|ic|sit|clean-install.*|add|up|update|udpate|upgrade|rebuild|rb|link|ln|dedupe|ddp|sync|require)$/;

const MAX_WRAPPERS = 256;
/** A wrapper that is no script is the same program whatever its arguments, and every shim is one. */
const wrappers = new Map<string, Program>();

export function programOf(processName: string, image: ProcessImage, realPath: RealPath): Program {
  const file = `${image.executable}\0${processName}\0${image.privileged}`;
  const program = wrappers.get(file) ?? plainProgram(processName, image, realPath);
  if (program.role === 'wrapper' && program.key.startsWith('exe:')) {
    if (wrappers.size >= MAX_WRAPPERS) wrappers.clear();
    wrappers.set(file, program);
  }
  if (!image.macos) return program;
  const { responsible } = image.macos;
  return { ...onMacos(program, image), responsible: responsible && programOf('', responsible, realPath) };
}

function plainProgram(processName: string, image: ProcessImage, realPath: RealPath): Program {
  const identity = identityOf(processName, image, realPath);
  const name = basename(identity.path)
    .replace(/\.(exe|[cm]?js)$/, '')
    .replace(/-(cli|\d+(\.\d+)+)$/, '');
  const role = roleOf(name, identity);
  const isShell = role === 'shell';
  const servesModel = /^(cw|cmdwarden|cli)$/.test(name) && image.argv.slice(-2).join(' ') === 'mcp serve';
  const script = isShell && !identity.isScript ? shellScriptOf(image, realPath) : undefined;
  return {
    key: identity.key,
    name,
    role,
    // A script gives its name to the process, whatever runs it.
    harness: harnessAt(identity.path, name) ?? harnessAt('', processName),
    startedBy:
      isShell || servesModel ? (harnessMarkedIn(image.env) ?? (servesModel ? ANY_AGENT : undefined)) : undefined,
    servesModel,
    interactive: isShell && !hasOwnCommands(name, image.argv.slice(identity.isScript ? 2 : 1)),
    script: script && { key: script.key, name: basename(script.path) },
    isLogin: isShell && Boolean(image.argv[0]?.startsWith('-')),
    task: role === 'package-manager' ? taskOf(name, image.argv) : undefined,
    adoptsOrphans: role === 'service' || SMALL_INIT.test(name),
    privileged: image.privileged,
  };
}

/** A person's own shell scripts must not prompt, so only one that is enrolled stands for itself. */
export function asEnrolled(program: Program, isEnrolled: (key: string) => boolean): Program {
  return program.script && isEnrolled(program.script.key) ? { ...program, ...program.script, role: 'other' } : program;
}

function roleOf(name: string, { path, isScript }: Identity): Role {
  if (!isScript && REMOTE_EDITOR.test(path)) return 'editor';
  const role = (Object.keys(ROLES) as (keyof typeof ROLES)[]).find((each) => ROLES[each].test(name)) ?? 'other';
  return !isScript || role === 'package-manager' || TRANSPARENT_SCRIPT.test(basename(path)) ? role : 'other';
}

function hasOwnCommands(shell: string, args: string[]): boolean {
  if (shell === 'cmd') return /^(?:(?!\/k).)*\/[cr]/is.test(args.join(' '));
  // Editors start PowerShell with a command of their own, after which it reads the person's.
  if (args.some((arg) => /^-noexit$/i.test(arg))) return false;
  return args.some(
    (arg, index) =>
      !SHELL_FLAG_WITH_VALUE.test(args[index - 1] ?? '') && /^([^-+]|-[a-z]*c[a-z]*$|--command)/.test(arg),
  );
}

function taskOf(name: string, argv: string[]): Program['task'] {
  if (/^(npx|pnpx|bunx)$/.test(name)) return 'exec';
  const words = argv.flatMap((arg) => arg.split(' ')).filter((word) => !word.startsWith('-'));
  // After the program, or the interpreter and its script. A flag's value may come before the verb.
  const [first, ...rest] = words.slice(1).filter((word) => !/[/\\]/.test(word) && word !== name);
  if (first === undefined) return 'install';
  if (EXEC_VERB.test(first)) return 'exec';
  const verb = [first, ...rest].find((word) => [INSTALL_VERB, EXEC_VERB, RUN_VERB].some((verbs) => verbs.test(word)));
  return INSTALL_VERB.test(verb ?? '') ? 'install' : undefined;
}
