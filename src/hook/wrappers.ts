import { basename, win32 } from 'node:path';
import { isMacos, isWindows } from '../platform/choose';
import { lineOfPowerShell } from './powershell';

interface Wrapper {
  /** Its flags that take the next word as a value. */
  valued?: RegExp;
  /** Words between its flags and the command. */
  operands?: number;
  /** With one of these flags it runs nothing. */
  idle?: RegExp;
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    env: { valued: /^(-[uC]|--unset|--chdir)$/ },
    command: { idle: /^-p?[vV]/ },
    builtin: {},
    exec: { valued: /^-a$/ },
    sudo: { valued: /^(-[ugpCDhRT]|--user|--group|--chdir)$/, idle: /^-[lv]$/ },
    doas: { valued: /^-[uC]$/ },
    time: { valued: /^-[fo]$/ },
    timeout: { valued: /^(-[sk]|--signal|--kill-after)$/, operands: 1 },
    nice: { valued: /^(-n|--adjustment)$/ },
    ionice: { valued: /^-[cn]$/ },
    nohup: {},
    setsid: {},
    busybox: {},
    stdbuf: { valued: /^-[ioe]$/ },
    flock: { valued: /^(-[wE]|--timeout)$/, operands: 1 },
    watch: { valued: /^(-n|--interval)$/ },
    xargs: { valued: /^(-[adEILnPs]|--max-args|--max-procs|--delimiter|--arg-file)$/ },
  }),
);
const SHELL = /^(sh|bash|dash|ash|zsh|ksh|mksh|fish)$/;
const SHELL_FLAG_WITH_VALUE = /^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$/;

/** What a command only passes on: other words, a line for a shell, or its standard input to a shell. */
export type Inner =
  | { words: string[]; variables: string[]; folder?: string }
  | { line: string }
  | { powerShell: string }
  | { readsInput: true };

function insideShell(args: string[]): Inner | undefined {
  const at = args.findIndex((arg, index) => !/^[-+]/.test(arg) && !SHELL_FLAG_WITH_VALUE.test(args[index - 1] ?? ''));
  const flags = at < 0 ? args : args.slice(0, at);
  if (flags.some((flag) => /^-[a-z]*n[a-z]*$/.test(flag))) return undefined;
  if (at < 0) return { readsInput: true };
  return flags.some((flag) => /^-[a-z]*c[a-z]*$/.test(flag)) ? { line: args[at] ?? '' } : undefined;
}

function insideWrapper(name: string, { valued, operands = 0, idle }: Wrapper, args: string[]): Inner | undefined {
  const variables: string[] = [];
  let folder: string | undefined;
  let at = 0;
  for (let arg; (arg = args[at]) !== undefined && /^-|^\w+=/.test(arg); at++) {
    if (idle?.test(arg) || /^--(help|version)$/.test(arg)) return undefined;
    if (name === 'env' && /^(-S|--split-string)$/.test(arg)) return { line: args.slice(at + 1).join(' ') };
    if (name === 'env' && /^(-C|--chdir)$/.test(arg)) folder = args[at + 1];
    if (valued?.test(arg)) at++;
    else if (!arg.startsWith('-')) variables.push(arg);
  }
  const words = args.slice(at + operands);
  if (name === 'watch') return { line: words.join(' ') };
  return words[0] === '-c' ? { line: words[1] ?? '' } : { words, variables, folder };
}

/** Without its folder. One of Windows loses its extension too, and its letter case, as on a Mac. */
export function programName(word: string): string {
  const name = word.replace(/\.(exe|cmd|bat|com)$/i, '');
  return isWindows || isMacos || name !== word ? win32.basename(name).toLowerCase() : basename(word);
}

function insideWindowsShell(name: string, args: string[]): Inner | undefined {
  if (/^(iex|invoke-expression)$/i.test(name))
    return { powerShell: args.filter((arg) => !/^-command$/i.test(arg)).join(' ') };
  // cmd's plain lines read the same in PowerShell. Git Bash spells the flag with two slashes.
  const at = name === 'cmd' ? args.findIndex((arg) => /^\/\/?[ck]$/i.test(arg)) : -1;
  if (at >= 0)
    return {
      powerShell: args
        .slice(at + 1)
        .join(' ')
        .replace(/%([a-z_]\w+)%/gi, '$${env:$1}'),
    };
  const powerShell = /^(pwsh|powershell)$/.test(name) ? lineOfPowerShell(name, args) : undefined;
  return powerShell === undefined ? undefined : { powerShell };
}

export function innerOf([program = '', ...args]: string[]): Inner | undefined {
  const name = programName(program);
  if (name === 'eval') return { line: args.join(' ') };
  if (/^(cw|cmdwarden)$/.test(name) && args[0] === 'inject' && args.includes('--'))
    return { words: args.slice(args.indexOf('--') + 1), variables: [] };
  if (SHELL.test(name)) return insideShell(args);
  const wrapper = WRAPPERS.get(name);
  if (wrapper) return insideWrapper(name, wrapper, args);
  const action = name === 'find' ? args.findIndex((arg) => /^-(exec|ok)(dir)?$/.test(arg)) : -1;
  const end = args.findIndex((arg, index) => index > action && /^[;+]$/.test(arg));
  return action >= 0 && end >= 0
    ? { words: args.slice(action + 1, end), variables: [] }
    : insideWindowsShell(name, args);
}
