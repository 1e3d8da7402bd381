import { longWords } from './long-words';
import { libraryMatches, type Match } from './token-library';
import {
  constantCase,
  endsInSecretWord,
  suggestsSecret,
  isSecretSetting,
  isStandIn,
  looksRandom,
  URL_PASSWORD,
} from './values';

export interface FoundSecret extends Match {
  value: string;
  /** A name to save it under: that of its variable, or of its kind. */
  name: string;
}

/** Formats that the library's last release for Node 20 lacks, or knows at one length only. */
const MORE_FORMATS: [what: string, pattern: RegExp][] = [
  ['AWS access key ID', /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g],
  ['Stripe key', /\b(?:[sr]k_(?:live|test)_|whsec_)[A-Za-z\d]{20,}/g],
  ['Google API key', /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28})(?![\w-])/g],
  ['GitHub token', /\b(?:gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{50,})/g],
  ['Anthropic API key', /\bsk-ant-[a-z]+\d\d-[\w-]{30,}/g],
  ['OpenAI API key', /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{30,}|[A-Za-z\d]{48}\b)/g],
  ['OpenRouter API key', /\bsk-or-v1-[a-f\d]{64}/g],
  ['PyPI token', /\bpypi-AgE[\w-]{50,}/g],
  ['DigitalOcean token', /\bdo[opr]_v1_[a-f\d]{64}/g],
  ['age key', /\bAGE-SECRET-KEY-1[A-Z\d]{58}/g],
];
const ANY_FORMAT = new RegExp(MORE_FORMATS.map(([, { source }]) => source).join('|'));

/** Starts at the rare word, not at the name's first letter, so that most of a text is skipped. */
const NAMED_VALUE =
  /(?:secret|token|passw|key|_pass|_pwd|_pat|_auth|credential)[\w-]{0,40}(?:["']?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}| )(?:"([^"\s]{1,4096})"|'([^'\s]{1,4096})'|([^\s"'`,;&\\<>(){}[\]]+))/dgi;
const AUTH_HEADER = /\b(?:Bearer|Basic|[Aa]uthorization: token) ([\w.~+/=-]{16,})/dg;
const PASSWORD_FLAG =
  /\b(?:curl\b.{0,300}? (?:-u|--user)[ =]?["']?[^\s:"']+:|(?:mysql\w*|mariadb)\b[^|;&\n]{0,300}? -p["']?|(?:(?:docker|az) login\b[^|;&\n]{0,300}?|sshpass) -p ["']?)([^\s"']+)/dg;
const WEAK_PASSWORD =
  /^(?:\w{0,3}pass\w*|pwd?|secret|root|admin|user|test\w*|guest|postgres|mysql|foo|bar|baz|token|x-oauth-basic|.{1,4}|[$%{:].*)$/i;
const SAMPLE_HOST = /^@(?:[\w.-]*\bexample\.(?:com|org|net)|host(?:name)?)\b(?![.-])/;

/** The name that ends at, or runs through, this index. */
function nameAround(text: string, index: number): string {
  const before = /[\w-]*$/.exec(text.slice(Math.max(0, index - 60), index))?.[0] ?? '';
  return before + (/^[\w-]*/.exec(text.slice(index, index + 60))?.[0] ?? '');
}

function groupMatches(
  text: string,
  pattern: RegExp,
  what: string,
  accept: (value: string, match: RegExpExecArray, end: number) => boolean,
): Match[] {
  const found: Match[] = [];
  for (const match of text.matchAll(pattern)) {
    const [start, end] = match.indices?.slice(1).find(Boolean) ?? [0, 0];
    if (accept(text.slice(start, end), match, end)) found.push({ what, start, end });
  }
  return found;
}

function isNamedSecret(text: string, value: string, match: RegExpExecArray, eager: boolean): boolean {
  // A bracket after it makes it a call or a lookup.
  if (/[([{<]/.test(text[match.index + match[0].length] ?? '') && match[3]) return false;
  if (value.length < 8 || !(eager || looksRandom(value))) return false;
  const name = nameAround(text, match.index);
  // `--token VALUE` and `set api_key VALUE` are assignments; "the token VALUE" is prose.
  if (
    /^[\w-]+ ["']?[^\s:=]/.test(match[0]) &&
    !name.startsWith('--') &&
    !(eager && name.includes('_') && looksRandom(value))
  )
    return false;
  // `cw inject +VARIABLE=NAME`
  if (
    /^\w+$/.test(value) &&
    !looksRandom(value) &&
    text.slice(Math.max(0, match.index - 60), match.index + 60).includes(`+${name}=`)
  )
    return false;
  if (!eager && !endsInSecretWord(name)) return false;
  // In code, a bare `key` is that of a map.
  if (!suggestsSecret(name) || /^-*keys?$/i.test(name) || !isSecretSetting(name, value) || value.includes('://'))
    return false;
  return looksRandom(value) || (/^(?:--[a-z-]+|[A-Z\d_]+)$/.test(name) && !/^[$-]|^[a-z]+\.[a-z]+\./i.test(value));
}

function matchesIn(text: string, eager: boolean): Match[] {
  const isRealPassword = (value: string): boolean => !WEAK_PASSWORD.test(value) && !isStandIn(value);
  const words = longWords(text);
  const formats = ANY_FORMAT.test(words) ? MORE_FORMATS : [];
  return [
    ...libraryMatches(text, words),
    ...formats.flatMap(([what, pattern]) =>
      [...text.matchAll(pattern)].map(({ 0: value, index }) => ({ what, start: index, end: index + value.length })),
    ),
    ...groupMatches(
      text,
      URL_PASSWORD,
      'password in a URL',
      (value, _match, end) =>
        isRealPassword(value) && (looksRandom(value) || !SAMPLE_HOST.test(text.slice(end, end + 80))),
    ),
    ...groupMatches(text, AUTH_HEADER, 'authorization header', looksRandom),
    ...(eager ? groupMatches(text, PASSWORD_FLAG, 'password', isRealPassword) : []),
    ...groupMatches(text, NAMED_VALUE, 'secret', (value, match) => isNamedSecret(text, value, match, eager)),
  ];
}

function nameFor(text: string, { what, start }: Match): string {
  const variable = /([A-Za-z_][\w-]*)["']?[ \t]*[:=][ \t]*["']?$/.exec(text.slice(Math.max(0, start - 80), start))?.[1];
  if (variable && suggestsSecret(variable)) return constantCase(variable);
  return (
    { 'password in a URL': 'PASSWORD', 'authorization header': 'TOKEN' }[what] ??
    constantCase(what.toUpperCase()).replace(/^1/, 'ONE')
  );
}

/**
 * The secrets in a text, in order and without overlaps. `eager` is for typed commands and pasted text, where
 * `DB_PASSWORD=…` is a secret whatever its value looks like. In source code that would raise false alarms.
 */
export function findSecrets(text: string, { eager = false } = {}): FoundSecret[] {
  const found: FoundSecret[] = [];
  // The sort is stable, so of two equal matches the more specific one names the kind.
  for (const match of matchesIn(text, eager).sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = found.at(-1);
    const value = text.slice(match.start, match.end);
    if (last && match.start < last.end) {
      last.end = Math.max(last.end, match.end);
      last.value = text.slice(last.start, last.end);
    } else if (!isStandIn(value)) found.push({ ...match, value, name: nameFor(text, match) });
  }
  return found;
}

/** What kind of secret a variable holds, if any. */
export function kindOfSetting(key: string, value: string): string | undefined {
  return findSecrets(value)[0]?.what ?? (isSecretSetting(key, value) ? 'secret' : undefined);
}
