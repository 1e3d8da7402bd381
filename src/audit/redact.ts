import { MIN_SECRET_LENGTH, type ValueFinder } from '../secrets/finder';

export const HIDDEN = '[hidden]';
const MAX_REASON = 200;

const SECRET_SHAPES: [RegExp, string][] = [
  [/\b(gh[pousr]_|github_pat_|glpat-)[\w-]{8,}/g, HIDDEN],
  [/(:\/\/[^\s/:@]*:)[^\s/]+@/g, `$1${HIDDEN}@`],
  [/(:\/\/)[^\s/:@]{20,}@/g, `$1${HIDDEN}@`],
  [/((?:authorization|cookie|-token|-secret|api-?key): *)[^\n]+/gi, `$1${HIDDEN}`],
  [/((?:token|password|passwd|secret|api[_-]?key|encrypted_value)\]?=)[^\s&]+/gi, `$1${HIDDEN}`],
  [/((?:token|password|passwd|secret|api[_-]?key|encrypted_value)"\s*:\s*")[^"]+/gi, `$1${HIDDEN}`],
];

/** Hides the vault's values, those `given` beside them, and whatever has a secret's shape. */
export function redactText(text: string, vault: ValueFinder | undefined, given: readonly string[] = []): string {
  const known = given.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const withoutVault = vault?.replace(text, () => HIDDEN) ?? text;
  const withoutKnown = known.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), withoutVault);
  return SECRET_SHAPES.reduce((rest, [shape, replacement]) => rest.replace(shape, replacement), withoutKnown);
}

/** Hides a value of any length that stands alone or is joined to its flag. */
export function hideFlagValue(arg: string, values: readonly string[]): string {
  const value = values.find((secret) => secret && (arg === secret || (arg.startsWith('-') && arg.endsWith(secret))));
  return value ? arg.slice(0, -value.length) + HIDDEN : arg;
}

/** `CW_REASON` as one bounded line. */
export function reasonOf(
  text: string | undefined,
  vault: ValueFinder | undefined,
  given?: readonly string[],
): string | null {
  const line = redactText(text ?? '', vault, given)
    .replace(/\s+/g, ' ')
    .trim();
  return [...line.slice(0, 2 * MAX_REASON)].slice(0, MAX_REASON).join('') || null;
}

/** Keeps both ends of what is too long, and says how much is missing. */
export function shorten(args: string[], maxLength = 1000, maxCount = 100): string[] {
  const ends = <T extends string | string[]>(whole: T, max: number, unit: string): [T, string, T] => [
    whole.slice(0, max / 2) as T,
    `[… ${whole.length - max} more ${unit} …]`,
    whole.slice(-max / 2) as T,
  ];
  const kept = args.length > maxCount ? ends(args, maxCount, 'arguments').flat() : args;
  return kept.map((arg) => (arg.length > maxLength ? ends(arg, maxLength, 'characters').join('') : arg));
}
