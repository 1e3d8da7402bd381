import { createHmac } from 'node:crypto';
import { fingerprintOf } from './keys';

/** A host's name as in `Target.host`, or hashed as in `known_hosts`, with the fingerprint of one of its keys. */
export type KnownHost = [name: string, fingerprint: string];

const isHashed = (name: string): boolean => name.startsWith('|1|');

export function hostName(host: string, port = '22'): string {
  return (port === '22' ? host : `${host}:${port}`).toLowerCase();
}

/** Authorities, revoked keys and patterns name no one host, and are left out. */
export function parseKnownHosts(text: string): KnownHost[] {
  return text.split('\n').flatMap((line) => {
    const [, names, key] = /^\s*([^\s#@]\S*)\s+\S+\s+(AAAA\S+)/.exec(line) ?? [];
    if (!names || !key) return [];
    const fingerprint = fingerprintOf(Buffer.from(key, 'base64'));
    return names
      .split(',')
      .filter((name) => !/[*?!]/.test(name))
      .map((name): KnownHost => {
        const [, host = name, port] = /^\[(.+)\]:(\d+)$/.exec(name) ?? [];
        return [isHashed(name) ? name : hostName(host, port), fingerprint];
      });
  });
}

function isNamed([name]: KnownHost, host: string): boolean {
  if (!isHashed(name)) return name === host;
  const [, , salt = '', hash] = name.split('|');
  const written = host.replace(/^([^:]+):(\d+)$/, '[$1]:$2');
  return createHmac('sha1', Buffer.from(salt, 'base64')).update(written).digest('base64') === hash;
}

export function keysOf(known: KnownHost[], host: string): string[] {
  return known.filter((entry) => isNamed(entry, host)).map(([, fingerprint]) => fingerprint);
}

/** A hashed name can only be recognised, so it is found only among the `guesses`. */
export function namesOf(known: KnownHost[], fingerprint: string, guesses: string[]): string[] {
  const entries = known.filter((entry) => entry[1] === fingerprint);
  const plain = entries.map(([name]) => name).filter((name) => !isHashed(name));
  return [...new Set([...plain, ...guesses.filter((guess) => entries.some((entry) => isNamed(entry, guess)))])];
}

/** The key is that host's, or nothing is known of either. */
export function mayBe(known: KnownHost[], host: string, fingerprint: string): boolean {
  const keys = keysOf(known, host);
  return keys.length > 0 ? keys.includes(fingerprint) : !known.some((entry) => entry[1] === fingerprint);
}
