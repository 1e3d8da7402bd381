import { isDeepStrictEqual } from 'node:util';
import type { Entries, Entry } from '../../src/logins/az-store';
import { newPlaceholder, placeholderIn } from '../runs/placeholder';

const SECRET_FIELDS = ['secret', 'client_secret', 'client_assertion'];
const MAX_REMEMBERED = 256;

/** The ends of the tokens that the broker has seen issued, oldest first. az's own times are in whole seconds. */
const issued: string[] = [];
const endOf = (token: unknown): string => String(token).slice(-12);

/** The placeholders of one run of az. */
export class Tokens {
  private readonly byPlaceholder = new Map<string, { value: string; isAccessToken: boolean }>();

  /** az reads the claims in an access token, so of a JWT only the signature is withheld. */
  hide(value: string, isAccessToken: boolean): string {
    const placeholder = newPlaceholder();
    this.byPlaceholder.set(placeholder, { value, isAccessToken });
    return ((isAccessToken && /^[\w-]+\.[\w-]+\.(?=[\w-]{16,}$)/.exec(value)?.[0]) || '') + placeholder;
  }

  hideIssued(value: string, isAccessToken: boolean): string {
    issued.push(endOf(value));
    issued.splice(0, issued.length - MAX_REMEMBERED);
    return this.hide(value, isAccessToken);
  }

  behind(text: string | undefined): { value: string; isAccessToken: boolean } | undefined {
    return this.byPlaceholder.get(placeholderIn(text) ?? '');
  }

  sealed(entries: Entries): Entries {
    const hidden = ([key, entry]: [string, Entry]): [string, Entry] => [
      key,
      withSecrets(key, entry, (value) => this.hide(value, holdsAccessToken(key))),
    ];
    return new Map([...entries].map(hidden));
  }

  /**
   * What a run left in a file, with the values back. Any program can edit that file, so a placeholder counts only in a
   * place of its own kind. Unless the run `logsIn`, it can only renew tokens, and cannot drop or plant a login.
   */
  opened(before: Entries, left: Entries, logsIn: boolean): Entries {
    const opened = new Map(logsIn ? [] : [...before].filter(([key]) => !holdsAccessToken(key)));
    for (const [key, entry] of left) {
      let isSound = true;
      const restored = withSecrets(key, entry, (value) => {
        const token = this.behind(value);
        isSound &&= token ? token.isAccessToken === holdsAccessToken(key) : logsIn && !placeholderIn(value);
        return token?.value ?? value;
      });
      const isRenewal =
        sectionOf(key) === 'IdToken' || (sectionOf(key).endsWith('Token') && issued.includes(endOf(restored.secret)));
      const kept = isSound && (logsIn || isRenewal) ? restored : before.get(key);
      if (kept) opened.set(key, kept);
    }
    return opened;
  }
}

const sectionOf = (key: string): string => String((JSON.parse(key) as unknown[])[0]);
const holdsAccessToken = (key: string): boolean => sectionOf(key) === 'AccessToken';

/** An id token only says who is logged in. */
function withSecrets(key: string, entry: Entry, change: (value: string) => string): Entry {
  const fields = sectionOf(key) === 'IdToken' ? [] : SECRET_FIELDS.filter((field) => typeof entry[field] === 'string');
  return { ...entry, ...Object.fromEntries(fields.map((field) => [field, change(entry[field] as string)])) };
}

function isNewer(one: Entry, other: Entry): boolean {
  const timeOf = (entry: Entry): number => Number(entry.last_modification_time ?? entry.cached_at ?? 0);
  return (timeOf(one) - timeOf(other) || issued.indexOf(endOf(one.secret)) - issued.indexOf(endOf(other.secret))) >= 0;
}

/** Applies what one run changed to what the vault holds now, which other runs may have changed meanwhile. */
export function mergeEntries(before: Entries, after: Entries, now: Entries, isLogout: boolean): Entries {
  const merged = new Map(now);
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const [was, ours, theirs] = [before.get(key), after.get(key), now.get(key)];
    if (isDeepStrictEqual(was, ours)) continue;
    const isUntouched = isDeepStrictEqual(was, theirs);
    if (!ours) {
      if (isUntouched || isLogout) merged.delete(key);
    } else if (isUntouched || (theirs && isNewer(ours, theirs))) merged.set(key, ours);
  }
  return merged;
}
