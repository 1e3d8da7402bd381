import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../diagnostics/error';
import { pathFrom, type Step } from './shell-line';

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
const MAX_MATCHES = 200;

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
  if (SILENT.some(([program, flag]) => program.test(name) && args.some((arg) => flag.test(arg)))) return [];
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

/** The files whose content a command would show, copy or send. Listing, testing or writing a file is no read. */
export function filesRead(step: Step): string[] {
  // CmdWarden's own commands are how a secret gets from a file into the vault.
  const inputs = /^(cw|cmdwarden|wc)$/.test(step.name) ? [] : step.inputs;
  return [...inputs, ...operandsRead(step)].flatMap((path) => pathFrom(step.cwd, path) ?? []).flatMap(matching);
}
