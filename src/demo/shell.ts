// The tour's lines are for sh, or on Windows for cmd.
import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { shellQuote } from '../diagnostics/printable';
import { isWindows } from '../platform/choose';

interface Shell {
  argv(line: string): string[];
  quote(word: string): string;
  withVariable(name: string, value: string, command: string): string;
  /** Looks for a text in a file of the home. */
  search(text: string, file: string): string;
  /** Hands one line to a command's input. */
  feed(text: string, command: string): string;
  /** A script named `cw` that starts Node with a file, and the variables that it needs. */
  starter(cli: string): { name: string; text: string; env?: Environment };
}

const sh: Shell = {
  argv: (line) => ['/bin/sh', '-c', line],
  quote: shellQuote,
  withVariable: (name, value, command) => `${name}="${value}" ${command}`,
  search: (text, file) => `grep ${text} ~/${file}`,
  feed: (text, command) => `echo ${text} | ${command}`,
  starter: (cli) => ({ name: 'cw', text: `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(cli)} "$@"\n` }),
};

const cmd: Shell = {
  // Without /d, its AutoRun would put the person's own shims first.
  argv: (line) => [join(process.env.SYSTEMROOT ?? '', 'System32/cmd.exe'), '/d', '/s', '/c', `"${line}"`],
  quote: (word) => `"${word}"`,
  withVariable: (name, value, command) => `set "${name}=${value}" && ${command}`,
  search: (text, file) => `findstr ${text} "%USERPROFILE%\\${file}"`,
  feed: (text, command) => `echo ${text}| ${command}`,
  // cmd reads a file in the console's code page, and a variable as it is.
  starter: (cli) => ({
    name: 'cw.cmd',
    text: '@"%CW_TRY_NODE%" "%CW_TRY_CLI%" %*\r\n',
    env: { CW_TRY_NODE: process.execPath, CW_TRY_CLI: cli },
  }),
};

export const shell = isWindows ? cmd : sh;
