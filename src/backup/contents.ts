import { isAbsolute, join } from 'node:path';
import { below } from '../common/paths';
import type { Policy } from '../policy/types';
import { keyOf, type NamedSecret } from '../secrets/types';
import type { Login, LoginWithSecret } from '../vault/types';
import { loginId } from '../vault/vault';

/** Where a vault lives: the person's home folder, and `$CW_HOME`. */
export interface Place {
  home: string;
  root: string;
}

export interface Restored {
  /** The vault's records by name. */
  records: Record<string, unknown>;
  policy: Policy;
}

export interface Contents extends Restored {
  time: string;
  place: Place;
}

/** Records that say what harden did to one place's files, and how its desktop is reached. */
const OF_ONE_PLACE = /^(journal|desktop|gh-store|git-helpers|git-http|(originals|setup):.*)$/;
/** These keys hold a pid, which means nothing on another machine or after a restart. */
const OF_ONE_BOOT = /^(shell|tmux):/;

function without<T>(entries: Record<string, T>, names: RegExp): Record<string, T> {
  return Object.fromEntries(Object.entries(entries).filter(([name]) => !names.test(name)));
}

function loginList(records: Restored['records']): Login[] {
  return (records.logins ?? []) as Login[];
}

/** What a backup becomes in that place. Nothing done there may touch the files of the place that it came from. */
export function movedTo(place: Place, { place: from, records, policy }: Contents): Restored {
  const launchers = without(policy.launchers, OF_ONE_BOOT);
  if (from.home === place.home && from.root === place.root) return { records, policy: { ...policy, launchers } };
  const moved = (path: string): string => {
    const inside = isAbsolute(path) ? below(from.home, path) : undefined;
    return inside === undefined ? path : join(place.home, inside);
  };
  const logins = loginList(records).map((login) => ({ ...login, source: moved(login.source) }));
  return { records: { ...without(records, OF_ONE_PLACE), logins }, policy: { ...policy, launchers, pins: {} } };
}

export function loginsIn({ records }: Restored): LoginWithSecret[] {
  return loginList(records).map((login) => ({ ...login, secret: records[loginId(login)] as string }));
}

export function secretsIn({ records }: Restored): (NamedSecret & { value: string })[] {
  const catalogue = (records.secrets ?? []) as NamedSecret[];
  return catalogue.map((secret) => ({ ...secret, value: records[`secret ${keyOf(secret)}`] as string }));
}
