import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../diagnostics/error';
import { filesFound } from './searches';
import { pathFrom, type Step, UNTOLD } from './shell-line';

const PRINTS =
  /^(cat|tac|nl|head|tail|less|more|bat|batcat|strings|xxd|od|hexdump|base(32|64|nc)|cut|sort|uniq|paste|rev|fold|column|pr|diff|comm|iconv|dd|source|\.|view|vim?|nvim|nano)$/;
/** Their first operand is a pattern or a script, unless a flag gave that. */
const FILTERS = /^([ef]?grep|rg|ag|ack|sed|[gm]?awk|jq|yq)$/;
/** Their last operand is written, not read. */
const COPIES = /^(cp|scp|rsync)$/;
const SENDS = /^(curl|wget|http)$/;
const INTERPRETERS = /^(node|python[\d.]*|ruby|perl|php|bun|deno)$/;
/** With these, a filter shows no line of the file. */
const SILENT: [RegExp, RegExp][] = [
  [/grep$/, /^(-[a-zA-Z]*[qclL][a-zA-Z]*|--(quiet|count|files-with(out)?-match(es)?))$/],
  [/^rg$/, /^(-[qcl]|--(quiet|count|files|files-with-matches))$/],
  [/^sed$/, /^(-[a-zA-Z]*i|--in-place)/],
];
const RECURSIVE = /^(-[a-zA-Z]*[rR][a-zA-Z]*|--(dereference-)?recursive)$/;
const MAX_PATH = 4096;
const MAX_MATCHES = 200;

const isSilent = (name: string, args: string[]): boolean =>
  SILENT.some(([program, flag]) => program.test(name) && args.some((arg) => flag.test(arg)));

function operandsRead({ name, args }: Step): string[] {
  const operands = args.filter((arg) => !arg.startsWith('-'));
  if (PRINTS.test(name)) return operands.map((operand) => operand.replace(/^if=/, ''));
  if (COPIES.test(name)) return operands.slice(0, -1);
  if (SENDS.test(name)) {
    const isUpload = (index: number): boolean => /^(-T|--upload-file|--post-file)$/.test(args[index - 1] ?? '');
    return args.flatMap((arg, index) => (isUpload(index) ? arg : (/(?:@|-file=)([^;]+)/.exec(arg)?.[1] ?? [])));
  }
  if (INTERPRETERS.test(name)) {
    const script = args.find((_arg, index) => /^-[cepr]$/.test(args[index - 1] ?? '')) ?? '';
    return [...script.matchAll(/(?:open|read\w*|Path|_contents)\(\s*["']([^"']+)/g)].map(([, path = '']) => path);
  }
  if (!FILTERS.test(name)) return [];
  if (isSilent(name, args)) return [];
  const isValue = (index: number): boolean =>
    /^(-[ABCmeg]|--(regexp|expression|exclude|include|glob))$/.test(args[index - 1] ?? '');
  const files = args.filter((arg, index) => !arg.startsWith('-') && !isValue(index));
  return args.some((arg) => /^(-[ef]$|--(regexp|expression|file)\b)/.test(arg)) ? files : files.slice(1);
}

/** `*` and `?` in the last part of a path. As in a shell, they do not match a leading dot. */
function matching(path: string): string[] {
  const pattern = basename(path);
  if (!/[*?]/.test(pattern) || pattern.split('*').length > 4) return [path];
  const source = pattern.replace(/[^\w*?]/g, '\\$&').replace(/[*?]/g, (sign) => (sign === '*' ? '.*' : '.'));
  const matcher = new RegExp(`^${pattern.startsWith('.') ? '' : '(?!\\.)'}${source}$`);
  const names = attempt(() => readdirSync(dirname(path))) ?? [];
  return names
    .filter((name) => matcher.test(name))
    .slice(0, MAX_MATCHES)
    .map((name) => join(dirname(path), name));
}

/** `{a,b}`, as far as MAX_MATCHES. */
function withBraces(path: string): string[] {
  const paths = [path];
  for (const each of paths) {
    const [whole, choices = ''] = /\{([^{},]*,[^{}]*)\}/.exec(each) ?? [];
    if (whole && paths.length < MAX_MATCHES)
      paths.push(...choices.split(',', MAX_MATCHES).map((choice) => each.replace(whole, () => choice)));
  }
  return paths;
}

/** Of `grep -r`, and of an rg that looks into hidden files. One that picks its files by name is left alone. */
function filesSearched(step: Step, operands: string[]): string[] {
  const { name, args, cwd, env } = step;
  const has = (flag: RegExp): boolean => args.some((arg) => flag.test(arg));
  const descends = name === 'rg' ? has(/^(--hidden|-\.|-uuu?)$/) : /^[ef]?grep$/.test(name) && has(RECURSIVE);
  if (!descends || isSilent(name, args) || has(/^(--(include|exclude|glob|type)(=|$)|-[gt]$)/)) return [];
  const given = args.filter((_arg, index) => /^(-e|--regexp)$/.test(args[index - 1] ?? ''));
  const first = args.filter((arg, index) => !arg.startsWith('-') && !/^-[ABCm]$/.test(args[index - 1] ?? ''))[0];
  const patterns = given.length > 0 ? given : [first ?? UNTOLD];
  if (patterns.some((pattern) => pattern.includes(UNTOLD))) return [];
  const ignoresCase = has(/^(-[a-zA-Z]*i[a-zA-Z]*|--ignore-case)$/);
  const folders = (operands.length > 0 ? operands : ['.']).slice(0, 10).flatMap((path) => pathFrom(cwd, path) ?? []);
  return folders.flatMap((folder) => filesFound({ folder, patterns, ignoresCase }, env));
}

/** The files whose content a command would show, copy or send. Listing, testing or writing a file is no read. */
export function filesRead(step: Step): string[] {
  // CmdWarden's own commands are how a secret gets from a file into the vault.
  const inputs = /^(cw|cmdwarden|wc)$/.test(step.name) ? [] : step.inputs;
  const operands = operandsRead(step).flatMap((path) => (path.length > MAX_PATH ? path : withBraces(path)));
  const named = [...inputs, ...operands].flatMap((path) => pathFrom(step.cwd, path) ?? []).flatMap(matching);
  return [...named, ...filesSearched(step, operands)];
}
