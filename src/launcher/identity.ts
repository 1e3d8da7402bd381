import { basename, resolve } from 'node:path';
import type { ProcessImage } from '../platform/types';

/** Follows links, so that `bin/gemini` is known by its package. Undefined when there is no such file. */
export type RealPath = (path: string) => string | undefined;

export interface Identity {
  key: string;
  /** The program or script that the key stands for. */
  path: string;
  isScript: boolean;
}

interface Interpreter {
  name: RegExp;
  /** Flags after which no script follows. */
  inline: RegExp;
  takesValue: RegExp;
}

const INTERPRETERS: Interpreter[] = [
  {
    name: /^(node|nodejs|bun|deno)[\d.]*$/,
    inline: /^(-p?e?|--(eval|print)(=.*)?)$/s,
    takesValue: /^(-[rC]|--(require|import|(experimental-)?loader|conditions|env-file|title))$/,
  },
  { name: /^(python|pypy)[\d.]*$/, inline: /^-([bBdEiIOqsSuv]*c|$)/, takesValue: /^-[WX]$/ },
  { name: /^(ruby|perl)[\d.]*$/, inline: /^-([alnpw]*[eE]|$)/, takesValue: /^-[Ir]$/ },
  { name: /^php[\d.]*$/, inline: /^-r$/, takesValue: /^-[cd]$/ },
];

export const SHELL_FLAG_WITH_VALUE =
  /^([-+][a-z]*[oO]|-C|--(rcfile|init-file|init-command)|-(ExecutionPolicy|WorkingDirectory))$/;
const SHELL: Interpreter = { name: /./, inline: /^(-[a-z]*[cs][a-z]*$|--command)/, takesValue: SHELL_FLAG_WITH_VALUE };

export const REMOTE_EDITOR = /^(.*\/\.(vscode|cursor|windsurf)-server)(-insiders)?\//;
/** Longer runs of digits are times or random numbers, which tell one temporary folder from another. */
const VERSION = /(?<!\d\.?)\d{1,4}(\.\d{1,5})+([_-]\d{1,2}|-(alpha|beta|rc)(\.?\d{1,3})?)?(?!\.?\d)/g;

export function identityOf(processName: string, image: ProcessImage, realPath: RealPath): Identity {
  const { executable } = image;
  if (!executable) {
    // sshd adds its user to its name, and WSL's relay a pid.
    const name = processName.replace(/(?<=.)[:(].*/, '');
    return { key: `${image.privileged ? 'system' : 'hidden'}:${name}`, path: name, isScript: false };
  }
  const interpreter = INTERPRETERS.find(({ name }) => name.test(basename(executable, '.exe')));
  const editorServer = REMOTE_EDITOR.exec(executable)?.[1];
  const script = interpreter && !editorServer ? scriptOf(interpreter, image, realPath) : undefined;
  if (script) return { ...script, isScript: true };
  return { key: `exe:${editorServer ?? unversioned(executable)}`, path: executable, isScript: false };
}

/** The file that a shell was started to run. */
export function shellScriptOf(image: ProcessImage, realPath: RealPath): Pick<Identity, 'key' | 'path'> | undefined {
  return scriptOf(SHELL, image, realPath);
}

function scriptOf(interpreter: Interpreter, { argv, cwd, env, executable }: ProcessImage, realPath: RealPath) {
  // npm and others write a title over their arguments.
  const title = argv.length === 1 ? basename(argv[0]?.split(' ')[0] ?? '') : '';
  if (title && !/\.exe$/i.test(argv[0] ?? '') && !interpreter.name.test(title))
    return { key: `title:${title}`, path: title };

  const hasSubcommands = /\/(bun|deno)(\.exe)?$/.test(executable ?? '');
  for (let index = 1; index < argv.length; index++) {
    const word = argv[index] ?? '';
    const module = word === '-m' ? argv[index + 1] : undefined;
    if (module) return { key: `module:${module}`, path: module };
    if (interpreter.inline.test(word)) return undefined;
    if (interpreter.takesValue.test(word)) index++;
    else if (!word.startsWith('-') && !(hasSubcommands && word === 'run')) {
      // The process may have left the folder that it started in.
      const found = realPath(resolve(cwd ?? '/', word)) ?? realPath(resolve(env.PWD ?? '/', word));
      return !found && hasSubcommands ? undefined : scriptAt(found ?? resolve(cwd ?? '/', word));
    }
  }
  return undefined;
}

function scriptAt(path: string) {
  const inPackage = /^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/.exec(path)?.[0];
  return { key: inPackage ? `package:${unversioned(inPackage)}` : `script:${unversioned(path)}`, path };
}

/** Takes out what an upgrade changes: version numbers, Nix hashes, snap revisions and AppImage mounts. */
export function unversioned(path: string): string {
  return path
    .replace(/^\/nix\/store\/\w{32}-/, '/nix/store/')
    .replace(/^(\/snap\/[^/]+)\/\w+/, '$1/x')
    .replace(/\/(\.mount_[^/]{1,6})\w{6}\//, '/$1/')
    .replace(VERSION, 'x');
}
