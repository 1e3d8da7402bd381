import type { Environment } from '../classify/types';
import { CwError } from '../diagnostics/error';
import { isWindows } from '../platform/choose';
import { WINDOWS_BASICS } from '../platform/windows/environment';
import { referencedName, REFERENCES, referenceTo } from '../secrets/reference';
import type { InjectArguments } from './arguments';

/** Linux refuses to start a program with a longer `NAME=value`. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;
const BASIC = /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|COLORTERM|NO_COLOR|LANG|LC_\w+|TZ|TMPDIR)$/;
/** Each makes a shell, an interpreter or the loader run code that the command does not name. */
const LOADS_CODE = new RegExp(
  '^(LD_(PRELOAD|AUDIT|LIBRARY_PATH)|DYLD_.*|GCONV_PATH|BASH_ENV|BASH_FUNC_.*|SHELLOPTS|PS4|ZDOTDIR|NODE_(OPTIONS|PATH)|' +
    'PYTHON(PATH|HOME|USERBASE)|PERL5?(OPT|LIB)|RUBY(OPT|LIB)|_?(JDK_)?JAVA_(TOOL_)?OPTIONS|MAKEFILES|' +
    'npm_config_(script.shell|node.options))$',
  'i',
);

/** A text in which each `cw://NAME` stands for a value, and the file that it came from. */
export interface Wanted {
  text: string;
  file?: string;
}

/** How the command's environment differs from the caller's. */
export interface Variables {
  wanted: Map<string, Wanted>;
  removed: string[];
  /** The variables among those that could load code. */
  withheld: string[];
}

/** `+NAME` wins over a file, a later file over an earlier one, and any file over the caller's environment. */
export function variablesFor(
  { variables, cleanEnv }: InjectArguments,
  env: Environment,
  fromFiles: [string, Wanted][],
  mayLoadCode: boolean,
): Variables {
  const inherited = Object.entries(env).filter(
    ([variable]) => !cleanEnv || BASIC.test(variable) || (isWindows && WINDOWS_BASICS.test(variable)),
  );
  const references = inherited.flatMap(([variable, text = '']): [string, Wanted][] =>
    referencedName(text) ? [[variable, { text }]] : [],
  );
  const named = variables.map(([variable, name]): [string, Wanted] => [variable, { text: referenceTo(name) }]);
  const wanted = new Map([...references, ...fromFiles, ...named]);
  const all = new Set([...inherited.map(([variable]) => variable), ...wanted.keys()]);
  const withheld = mayLoadCode ? [] : [...all].filter((variable) => LOADS_CODE.test(variable));
  for (const variable of withheld) wanted.delete(variable);
  return { wanted, withheld, removed: [...Object.keys(env).filter((variable) => !all.has(variable)), ...withheld] };
}

export function fillIn(text: string, valueOf: (name: string) => string | undefined): string {
  return text.replace(REFERENCES, (reference, name: string) => valueOf(name) ?? reference);
}

export function variableValue(variable: string, value: string): string {
  const isTooLarge = Buffer.byteLength(`${variable}=${value}`) > MAX_VARIABLE_BYTES;
  if (!isTooLarge && !value.includes('\0')) return value;
  const problem = isTooLarge
    ? 'is larger than the 128 KiB that a variable can hold'
    : 'holds a NUL, which no variable can';
  const fix = 'Hand it over as a file: write its cw:// reference into one, and name that with --template.';
  throw new CwError('CW_LIMIT', `the value of ${variable} ${problem}`, fix);
}
