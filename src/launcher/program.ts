import { basename, isAbsolute, join } from 'node:path';
import type { ProcessImage } from '../platform/types';
import { type Harness, harnessAt, harnessMarkedIn } from './harnesses';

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
  /** For a shell: it reads a person's commands, and was given none of its own. */
  interactive: boolean;
  /** For a package manager: it runs a program that the person named, as `npx` does, not a package's script. */
  runsNamedProgram: boolean;
  privileged: boolean;
}

const ROLES: Record<Exclude<Role, 'other'>, RegExp> = {
  shell: /^(sh|bash|dash|ash|zsh|fish|ksh|mksh|t?csh|nu|elvish|xonsh|pwsh|busybox)$/,
  wrapper: new RegExp(
    '^(env|xargs|timeout|time|nice|ionice|nohup|setsid|stdbuf|flock|watch|find|parallel|script|sudo|doas|su|runuser|' +
      'ssh-agent|dbus-run-session|direnv|cw-runner|g?make|just|git|git-.+|scalar|gh|lazygit|gitui|tig|fzf|starship|' +
      'less|vi|vim(\\..+)?|nvim)$',
  ),
  'package-manager':
    /^(npm|npx|pnpm|pnpx|yarn|bunx?|corepack|pip\d?|pipx|uvx?|poetry|cargo|go|brew|gem|bundle|composer)$/,
  multiplexer: /^tmux$/,
  editor:
    /^(code|code-insiders|code-oss|code-server|codium|cursor|windsurf|zed|zed-editor|idea|pycharm|webstorm|goland)$/,
  ssh: /^sshd(-session)?$/,
  service: /^(systemd|init|launchd|crond?|atd)$/,
};

const INTERPRETER = /^(node|nodejs|bun|deno|python[\d.]*|ruby[\d.]*|perl[\d.]*|php[\d.]*)$/;
const INLINE_CODE_FLAG = /^(-[cep]|--eval|--print)$/;
const FLAG_WITH_VALUE = /^(-[rWXI]|--require|--import|--loader|--experimental-loader|--conditions)$/;
const REMOTE_EDITOR = /^(.*\/\.(vscode|cursor|windsurf)-server)(-insiders)?\//;

/** `realPath` follows links, so that `bin/gemini` is known by its package. */
export function programOf(processName: string, image: ProcessImage, realPath: (path: string) => string): Program {
  const { key, path } = identity(processName, image, realPath);
  const name = basename(path)
    .replace(/\.(exe|[cm]?js)$/, '')
    .replace(/-(cli|[\d.]+)$/, '');
  const role = REMOTE_EDITOR.test(path) ? 'editor' : roleOf(name);
  const isShell = role === 'shell';
  return {
    key,
    name,
    role,
    // A script gives its name to the process, whatever runs it.
    harness: harnessAt(path, name) ?? harnessAt('', processName),
    startedBy: isShell ? harnessMarkedIn(image.env) : undefined,
    interactive: isShell && !image.argv.slice(1).some((arg) => /^(-[a-z]*c[a-z]*|--command)$/.test(arg)),
    runsNamedProgram: /^(npx|pnpx|bunx)$/.test(name) || /^\S+ (\S+ )?(exec|dlx)\b/.test(image.argv.join(' ')),
    privileged: image.privileged,
  };
}

function roleOf(name: string): Role {
  return (Object.keys(ROLES) as (keyof typeof ROLES)[]).find((role) => ROLES[role].test(name)) ?? 'other';
}

function identity(processName: string, image: ProcessImage, realPath: (path: string) => string) {
  const { executable, argv } = image;
  if (!executable) {
    const name = processName.replace(/:.*/, '');
    return { key: `${image.privileged ? 'system' : 'hidden'}:${name}`, path: name };
  }
  const editorServer = REMOTE_EDITOR.exec(executable)?.[1];
  if (editorServer) return { key: `exe:${editorServer}`, path: executable };
  if (INTERPRETER.test(basename(executable))) {
    // npm and others write a title over their arguments.
    const title = argv.length === 1 ? basename(argv[0]?.split(' ')[0] ?? '') : '';
    if (title && !INTERPRETER.test(title)) return { key: `title:${title}`, path: title };
    const script = scriptOf(argv);
    if (script?.module) return { key: `module:${script.word}`, path: script.word };
    if (script) {
      const path = realPath(isAbsolute(script.word) ? script.word : join(image.cwd ?? '/', script.word));
      const inPackage = /^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/.exec(path)?.[0];
      return { key: inPackage ? `package:${unversioned(inPackage)}` : `script:${unversioned(path)}`, path };
    }
  }
  return { key: `exe:${unversioned(executable)}`, path: executable };
}

function scriptOf(argv: string[]): { word: string; module: boolean } | undefined {
  for (let index = 1; index < argv.length; index++) {
    const word = argv[index] ?? '';
    if (INLINE_CODE_FLAG.test(word)) return undefined;
    if (FLAG_WITH_VALUE.test(word)) index++;
    else if (!word.startsWith('-') && word !== 'run') return { word, module: argv[index - 1] === '-m' };
  }
  return undefined;
}

/** Takes out what an upgrade changes: version numbers, Nix hashes, snap revisions and AppImage mounts. */
function unversioned(path: string): string {
  return path
    .replace(/^\/nix\/store\/\w{32}-/, '/nix/store/')
    .replace(/^(\/snap\/[^/]+)\/\w+/, '$1/x')
    .replace(/\/(\.mount_\w{1,6})\w{6}\//, '/$1/')
    .replace(/\d+(\.\d+)+(_\d+)?/g, 'x');
}
