import { MIN_SECRET_LENGTH } from '../secrets/finder';
import { MIN_MASKED_LENGTH } from '../secrets/forms';
import type { ListedSecret, NamedSecret, SecretId, SecretKind } from '../secrets/types';
import { dim, hint, localTime, table } from './format';

const KIND_WORDS: Record<SecretKind, string> = { value: '', totp: 'TOTP seed', op: '1Password' };

export function describeId({ name, project }: SecretId): string {
  return project ? `${name} of ${project}` : name;
}

export function describeHosts({ hosts, headers, queryFields, bodyFields }: NamedSecret): string {
  const places = Object.entries({ header: headers, query: queryFields, field: bodyFields });
  const named = places.flatMap(([place, names]) => names.map((name) => `${place} ${name}`));
  return hosts.join(', ') + (named.length > 0 ? ` (also ${named.join(', ')})` : '');
}

export function shortValueWarning(name: string, value: string): string | null {
  if (value.length >= MIN_SECRET_LENGTH) return null;
  const effect =
    value.length < MIN_MASKED_LENGTH
      ? 'It will show in output as it is.'
      : 'Ordinary text that equals it is masked too, and it may show when encoded, on cards and in the audit log.';
  return `${name} is too short to mask safely (under ${MIN_SECRET_LENGTH} characters). ${effect}`;
}

export function secretsReport(secrets: ListedSecret[]): string[] {
  if (secrets.length === 0) return ['There are no secrets yet.', hint('Add one: cw save NAME, or cw env import .env')];
  const columns = Object.entries<(secret: ListedSecret) => string>({
    NAME: ({ name }) => name,
    KIND: ({ kind }) => KIND_WORDS[kind],
    PROJECT: ({ project }) => project ?? '',
    HOSTS: describeHosts,
    'LAST USED': ({ lastUsedAt }) => (lastUsedAt ? localTime(lastUsedAt) : 'never'),
  }).filter(([, cell]) => secrets.some(cell));
  return table([
    columns.map(([heading]) => dim(heading)),
    ...secrets.map((secret) => columns.map(([, cell]) => cell(secret))),
  ]);
}
