import { parseArgs } from 'node:util';
import { durationMs } from '../cli/duration';
import { CwError } from '../diagnostics/error';
import { isSecretName } from '../secrets/reference';

export interface Template {
  file: string;
  /** Gets the path of the filled-in copy. */
  variable?: string;
}

export interface InjectArguments {
  /** From `+NAME` and `+VARIABLE=NAME`. */
  variables: [variable: string, name: string][];
  envFiles: string[];
  templates: Template[];
  timeout?: { ms: number; text: string };
  maxOutputBytes?: number;
  cleanEnv: boolean;
  command: string[];
}

const OPTIONS = {
  'env-file': { type: 'string', multiple: true },
  template: { type: 'string', multiple: true },
  timeout: { type: 'string' },
  'max-output': { type: 'string' },
  'clean-env': { type: 'boolean' },
} as const;
const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$/i;

export function injectUsage(problem: string): CwError {
  return new CwError('CW_USAGE', problem, 'Write it as in `cw inject +API_TOKEN -- npm test`. See `cw inject --help`.');
}

function parseOptions(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw injectUsage((error as Error).message.replace(/\.\s[^]*/, ''));
  }
}

function variableOf(word: string): [string, string] {
  const [variable = '', name = variable, ...rest] = word.slice(1).split('=');
  if (word.startsWith('+') && isSecretName(variable) && isSecretName(name) && rest.length === 0)
    return [variable, name];
  throw injectUsage('before the --, each word is a flag, +NAME or +VARIABLE=NAME');
}

function templateOf(word: string): Template {
  const [, variable, file = word] = /^([A-Za-z_]\w*)=(.+)$/s.exec(word) ?? [];
  return { file, variable };
}

/** A bare number is seconds, as for `timeout`. */
function timeoutOf(given: string): InjectArguments['timeout'] {
  const text = /^[\d.]+$/.test(given) ? `${given}s` : given;
  return { text, ms: Math.ceil(/^[1-9]\d{0,9}ms$/.test(text) ? parseInt(text) : durationMs(text)) };
}

function sizeOf(text: string): number {
  const [, amount, unit = ' '] = SIZE.exec(text) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** ' kmg'.indexOf(unit.toLowerCase()));
  if (Number.isSafeInteger(bytes) && bytes > 0) return bytes;
  throw new CwError('CW_USAGE', `"${text}" is not a size`, 'Write it like 2000, 64k or 10M.');
}

export function parseInject(args: string[]): InjectArguments {
  const divide = args.indexOf('--');
  if (divide < 0 || !args[divide + 1]) throw injectUsage('the command is missing: it follows a --');
  const { values, positionals } = parseOptions(args.slice(0, divide));
  return {
    variables: positionals.map(variableOf),
    envFiles: values['env-file'] ?? [],
    templates: values.template?.map(templateOf) ?? [],
    timeout: values.timeout === undefined ? undefined : timeoutOf(values.timeout),
    maxOutputBytes: values['max-output'] === undefined ? undefined : sizeOf(values['max-output']),
    cleanEnv: values['clean-env'] ?? false,
    command: args.slice(divide + 1),
  };
}
