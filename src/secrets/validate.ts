import { isAbsolute } from 'node:path';
import { attempt, CwError } from '../diagnostics/error';
import { assertSecretName, referencedName } from './reference';
import { type Bindings, MAX_VALUE_BYTES, type NewSecret, type SecretKind } from './types';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,128}$/;
const FIELD_NAME = /^[^\p{C}]{1,128}$/u;
const OP_REFERENCE = /^op:\/(\/[^/\p{Cc}]+){3,4}$/u;
const HOST_NAME = /^([a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])$/;

/** `API.example.com:443` and `https://api.example.com/` are both `api.example.com`. */
function canonicalHost(text: string): string {
  const url = attempt(() => new URL(/^https?:\/\//i.test(text) ? text : `https://${text}`));
  const name = url?.hostname.replace(/\.$/, '') ?? '';
  if (url && HOST_NAME.test(name) && url.href === `${url.origin}/`) return url.port ? `${name}:${url.port}` : name;
  const fix = 'Give one exact host, such as api.example.com or localhost:8080, with no path, user or wildcard.';
  throw new CwError('CW_USAGE', `${text.replace(/[^/]*@/, '…@')} is not a host`, fix);
}

function checked(names: string[] = [], shape: RegExp, what: string): string[] {
  if (names.every((name) => shape.test(name))) return [...new Set(names)];
  throw new CwError('CW_USAGE', `that is not the name of ${what}`, 'Give its name alone, without a value.');
}

export function canonicalBindings(given: Partial<Bindings>): Bindings {
  return {
    hosts: [...new Set(given.hosts?.map(canonicalHost))],
    headers: checked(
      given.headers?.map((name) => name.toLowerCase()),
      HEADER_NAME,
      'a header',
    ),
    queryFields: checked(given.queryFields, FIELD_NAME, 'a query field'),
    bodyFields: checked(given.bodyFields, FIELD_NAME, 'a body field'),
  };
}

export function kindOf({ kind = 'value', value }: NewSecret): SecretKind {
  return kind === 'value' && value.startsWith('op://') ? 'op' : kind;
}

export function assertStorable(secret: NewSecret): void {
  const { name, project, value } = secret;
  assertSecretName(name);
  if (project !== undefined && !isAbsolute(project))
    throw new CwError('CW_USAGE', `the project ${project} is not a full path`);
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES) {
    throw new CwError('CW_LIMIT', `the value of ${name} is larger than 1 MiB`, 'Save a key to the data, not the data.');
  }
  if (value === '') throw new CwError('CW_USAGE', `the value of ${name} is empty`, 'Give a value.');
  if (kindOf(secret) === 'op' && !OP_REFERENCE.test(value)) {
    const fix = 'Write it as op://VAULT/ITEM/FIELD or op://VAULT/ITEM/SECTION/FIELD.';
    throw new CwError('CW_USAGE', `the value of ${name} is not a whole 1Password reference`, fix);
  }
  if (referencedName(value)) {
    throw new CwError('CW_USAGE', `the value of ${name} is itself a cw:// reference`, 'Give the real value.');
  }
}
