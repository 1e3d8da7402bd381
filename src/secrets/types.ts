import type { Target } from '../classify/types';

export const SECRET_KINDS = ['value', 'totp', 'op'] as const;
/** What is stored: the value itself, a TOTP seed, or a 1Password `op://` reference. */
export type SecretKind = (typeof SECRET_KINDS)[number];

export const MAX_VALUE_BYTES = 1024 * 1024;

export interface SecretId {
  name: string;
  /** The real path of the folder in and below which the name means this secret. Absent for a global name. */
  project?: string;
}

/** Where the proxy may put a secret. Authentication headers need no naming. */
export interface Bindings {
  /** As in `Target.host`: lower case, with a port only if one was given. */
  hosts: string[];
  /** Lower case. */
  headers: string[];
  queryFields: string[];
  bodyFields: string[];
}

export interface NamedSecret extends SecretId, Bindings {
  kind: SecretKind;
  createdAt: string;
}

export interface NewSecret extends SecretId, Partial<Bindings> {
  value: string;
  /** `value` unless given. */
  kind?: SecretKind;
}

export interface ListedSecret extends NamedSecret {
  lastUsedAt: string | null;
}

export function keyOf({ name, project }: SecretId): string {
  return JSON.stringify([project ?? '', name]);
}

/** The name of the vault's record for its value. */
export const recordOf = (id: SecretId): string => `secret ${keyOf(id)}`;

export function secretName({ name, project }: SecretId): string {
  return project ? `${name} in ${project}` : name;
}

export function targetOfSecrets(used: SecretId[]): Pick<Target, 'secrets' | 'secretIds'> {
  const sorted = (words: string[]): string[] => [...new Set(words)].sort();
  const secrets = sorted(used.map(({ name }) => name));
  return used.some(({ project }) => project) ? { secrets, secretIds: sorted(used.map(secretName)) } : { secrets };
}

export function projectsIn({ secretIds = [] }: Target): string[] {
  return [...new Set(secretIds.flatMap((id) => /^\w+ in (.+)$/s.exec(id)?.[1] ?? []))];
}
