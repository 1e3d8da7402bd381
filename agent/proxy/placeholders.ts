import type { IncomingHttpHeaders } from 'node:http';
import { toRaw } from '../../src/common/user-files';
import { CwError } from '../../src/diagnostics/error';
import { referencedName, REFERENCES, referencesIn } from '../../src/secrets/reference';
import type { SecretStore } from '../../src/secrets/store';
import type { NamedSecret } from '../../src/secrets/types';
import { type Field, formFields, withValues } from './fields';
import { mayGoTo } from './hosts';

/** A server takes these for a credential, and does not store or show them. */
const AUTHENTICATION_HEADERS = new Set([
  'authorization',
  'api-key',
  'apikey',
  'private-token',
  'x-access-token',
  'x-api-key',
  'x-api-token',
  'x-auth-key',
  'x-auth-token',
  'x-goog-api-key',
  'x-vault-token',
]);
const PLACE_WORDS = { headers: 'header', queryFields: 'query field', bodyFields: 'field' } as const;

/** A request, as far as the proxy has read it. `body` has one character for each byte. */
export interface Message {
  headers: IncomingHttpHeaders;
  path: string;
  body?: string;
  bodyFields: Field[];
}

/** One `cw://NAME`, in the header or field `key`. */
export interface Placeholder {
  name: string;
  place: keyof typeof PLACE_WORDS;
  key: string;
  field?: Field;
}

export type Use = Placeholder & { secret: NamedSecret };

function basicText(key: string, header: string): string | undefined {
  const encoded = key === 'authorization' ? /^basic +([\w+/=]+)$/i.exec(header)?.[1] : undefined;
  return encoded && Buffer.from(encoded, 'base64').toString('latin1');
}

const queryStart = (path: string): number => path.indexOf('?') + 1 || path.length;

/** A header may hold one among other words. A field counts only when it holds nothing else. */
export function placeholdersIn({ headers, path, bodyFields }: Message): Placeholder[] {
  const inFields = (place: Placeholder['place'], fields: Field[]): Placeholder[] =>
    fields.flatMap((field) => {
      const name = referencedName(field.value);
      return name ? [{ name, place, key: field.name, field }] : [];
    });
  const inHeaders = Object.entries(headers).flatMap(([key, value]) =>
    typeof value === 'string'
      ? referencesIn(basicText(key, value) ?? value).map((name): Placeholder => ({ name, place: 'headers', key }))
      : [],
  );
  return [
    ...inHeaders,
    ...inFields('queryFields', formFields(path.slice(queryStart(path)))),
    ...inFields('bodyFields', bodyFields),
  ];
}

/** Those that stand where their secret may go. Anywhere else, `cw://NAME` is only text. */
export function usesOf(placeholders: Placeholder[], secrets: SecretStore, cwd: string): Use[] {
  const found = new Map<string, NamedSecret | undefined>();
  return placeholders.flatMap((placeholder) => {
    const { name, place, key } = placeholder;
    if (place === 'headers' && AUTHENTICATION_HEADERS.has(key))
      return [{ ...placeholder, secret: secrets.resolve(name, cwd) }];
    if (!found.has(name)) found.set(name, secrets.find(name, cwd));
    const secret = found.get(name);
    return secret?.[place].includes(key) ? [{ ...placeholder, secret }] : [];
  });
}

export function describeUse({ name, place, key }: Use): string {
  return `${name} in the ${PLACE_WORDS[place]} ${key}`;
}

export function assertBound({ secret }: Use, origin: URL): void {
  if (mayGoTo(secret, origin)) return;
  const bound = secret.hosts.length > 0 ? `goes only to ${secret.hosts.join(', ')}` : 'is bound to no host';
  const secure = origin.protocol === 'http:' && secret.hosts.includes(origin.host) ? ' over HTTPS' : '';
  throw new CwError(
    'CW_HOST',
    `${secret.name} ${bound}${secure}, so nothing was sent to ${origin.origin}`,
    `Check the address. Only the person can bind a secret to a host, with \`cw save ${secret.name} --host HOST\`. Do not work around the gate.`,
  );
}

function filledHeader(key: string, header: string, values: Map<string, string>): string {
  const fill = (text: string): string =>
    text.replace(REFERENCES, (whole, name: string) => toRaw(values.get(name) ?? whole));
  const login = basicText(key, header);
  if (login === undefined) {
    if (!/[^\t -~\x80-\xff]/.test(fill(header))) return fill(header);
    const fix = 'Save it again without that, or name a body field for it.';
    throw new CwError('CW_USAGE', `the value for the header ${key} holds a line break or a control character`, fix);
  }
  // curl takes the colon in `-u cw://NAME` for the one before the password.
  const filled = fill(login).includes(':') ? fill(login) : `${fill(login)}:`;
  return `Basic ${Buffer.from(filled, 'latin1').toString('base64')}`;
}

/** The message with the values in it. It has a `body` only if that changed. */
export function filled(message: Message, uses: Use[], values: Map<string, string>): Omit<Message, 'bodyFields'> {
  const at = (place: Use['place']): Use[] => uses.filter((use) => use.place === place);
  const changes = (place: Use['place']): [Field, string][] =>
    at(place).map(({ field, name }) => [field as Field, values.get(name) ?? '']);
  const headers = { ...message.headers };
  for (const key of new Set(at('headers').map((use) => use.key))) {
    const own = new Map(
      [...values].filter(([name]) => at('headers').some((use) => use.key === key && use.name === name)),
    );
    headers[key] = filledHeader(key, headers[key] as string, own);
  }
  const split = queryStart(message.path);
  const path = message.path.slice(0, split) + withValues(message.path.slice(split), changes('queryFields'));
  if (at('bodyFields').length === 0) return { headers, path };
  const body = withValues(message.body ?? '', changes('bodyFields'));
  delete headers['transfer-encoding'];
  return { headers: { ...headers, 'content-length': String(body.length) }, path, body };
}
