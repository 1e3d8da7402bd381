import { CwError } from '../diagnostics/error';

const MAX_NAME_LENGTH = 128;
const NAME = /^[A-Za-z_]\w*$/;
const REFERENCE_PREFIX = 'cw://';
/** For `replace` and `matchAll`. The first group is the name. */
export const REFERENCES = /cw:\/\/([A-Za-z_]\w*)/g;

/** A name is a valid environment variable's, and letter case counts. */
export function isSecretName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && NAME.test(name);
}

export function assertSecretName(name: string): void {
  if (isSecretName(name)) return;
  // It may be a value, typed in the wrong place, so it is not repeated.
  throw new CwError(
    'CW_USAGE',
    `a secret's name has up to ${MAX_NAME_LENGTH} letters, digits and underscores, and does not begin with a digit`,
    'Use a name such as API_TOKEN. The value goes to the prompt or standard input, never into the command line.',
  );
}

export function referenceTo(name: string): string {
  return REFERENCE_PREFIX + name;
}

/** The name, if the whole text is one reference. */
export function referencedName(text: string): string | undefined {
  const name = text.slice(REFERENCE_PREFIX.length);
  return text.startsWith(REFERENCE_PREFIX) && isSecretName(name) ? name : undefined;
}

/** Each name that a text refers to, once. */
export function referencesIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(REFERENCES), ([, name = '']) => name))];
}

/** What output shows in a value's place. */
export function maskFor(name: string): string {
  return `[CmdWarden: ${name}]`;
}
