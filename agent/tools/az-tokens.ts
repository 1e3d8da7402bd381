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

  /** An id token only says who is logged in. */
  sealed(entries: Entries): Entries {
    return withSecrets(entries, (value, { credential_type: type }) =>
      type === 'IdToken' ? value : this.hide(value, type === 'AccessToken'),
    );
  }

  opened(entries: Entries): Entries {
    return withSecrets(entries, (value) => this.behind(value)?.value ?? value);
  }
}

function withSecrets(entries: Entries, change: (value: string, entry: Entry) => string): Entries {
  const changed = (entry: Entry): Entry => {
    const secrets = Object.entries(entry).filter(
      ([field, value]) => SECRET_FIELDS.includes(field) && typeof value === 'string',
    );
    return {
      ...entry,
      ...Object.fromEntries(secrets.map(([field, value]) => [field, change(value as string, entry)])),
    };
  };
  return new Map([...entries].map(([key, entry]) => [key, changed(entry)]));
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
