// The stock store that a pack's `credential` describes.
import { applyEdits, modify } from 'jsonc-parser/lib/esm/main.js';
import type { CredentialData, StockData } from '../classify/pack-format';
import type { Environment } from '../classify/types';
import { fromRaw, toRaw, userHome } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import type { StockStore } from '../harden/types';
import { type FileFormat, type FileStore, fileStore } from '../logins/file-store';
import { ENVIRONMENT, vaultLogins } from '../logins/login-list';
import { isScalar, parseDocument } from '../logins/yaml';
import type { LoginWithSecret } from '../vault/types';

interface StockFormat extends FileFormat {
  tokenIn(path: string, raw: string, host: string): string | undefined;
}

/** Left by a login command that was cut short. */
const PLACEHOLDER = /^cwph\w{32}$/;

function loginOf(tool: string, host: string, source: string, secret: string): LoginWithSecret {
  return { tool, host, protocol: 'https', account: tool, active: true, source, secret };
}

export function declaredStore(tool: string, credential: CredentialData): StockStore {
  const { stock, hosts } = credential;
  return stock ? declaredFileStore(tool, hosts, stock) : environmentStore(tool, credential);
}

export function declaredFileStore(tool: string, hosts: string[], stock: StockData): FileStore {
  return fileStore(tool, stockFormat(tool, hosts, stock));
}

function environmentStore(tool: string, { env: names, hosts: [host = ''] }: CredentialData): StockStore {
  return {
    read(_program, { env }) {
      const name = names.find((each) => env[each]);
      return Promise.resolve({
        logins: name ? [loginOf(tool, host, ENVIRONMENT, env[name] ?? '')] : [],
        warnings: name ? [`${name} is still set. Remove it from your shell profile, or any program can read it.`] : [],
        remove: () => Promise.resolve(),
      });
    },
    restore: ({ vault }) => Promise.resolve(vaultLogins(vault, tool)),
  };
}

function expand(file: string, env: Environment): string[] {
  const [, start = '', rest = ''] = /^([^/]*)(.*)$/s.exec(file) ?? [];
  const folder = start === '~' ? userHome(env) : start && env[start.slice(1)];
  return start && !folder ? [] : [`${folder}${rest}`];
}

/** JSON is YAML too, and a value is replaced where it stands, so all else in the file keeps its bytes. */
export function stockFormat(tool: string, hosts: string[], stock: StockData): StockFormat {
  const keyFor = (host: string): string[] => stock.key.map((part) => part.replace('{host}', host));
  const owners = stock.key.some((part) => part.includes('{host}')) ? hosts : hosts.slice(0, 1);

  function tokenIn(path: string, raw: string, host: string): string | undefined {
    const node = documentOf(path, fromRaw(raw)).getIn(keyFor(host), true);
    return isScalar(node) && !/^(null|~|)$/.test(String(node.value)) ? String(node.value) : undefined;
  }

  return {
    tokenIn,
    files: ({ env, held }) => [
      ...stock.files.flatMap((file) => expand(file, env)),
      ...held.map(({ source }) => source),
    ],
    take(path, raw) {
      const found = owners
        .map((host) => loginOf(tool, host, path, tokenIn(path, raw, host) ?? ''))
        .filter(({ secret }) => secret);
      const rest = found.reduce((text, { host }) => withValue(path, text, keyFor(host), ''), raw);
      return { logins: found.filter(({ secret }) => !PLACEHOLDER.test(secret)), rest };
    },
    put(path, raw, logins) {
      const missing = logins.filter(({ host }) => !tokenIn(path, raw ?? '', host));
      return missing.reduce((text, { host, secret }) => withValue(path, text ?? '', keyFor(host), secret), raw);
    },
  };
}

function documentOf(path: string, text: string): ReturnType<typeof parseDocument> {
  const document = parseDocument(text, { schema: 'failsafe', logLevel: 'error' });
  const [error] = document.errors;
  // The library's own message quotes the line, which may hold the token.
  if (error) throw new CwError('CW_CONFIG', `${path} is not YAML or JSON in line ${error.linePos?.[0].line}`);
  return document;
}

function withValue(path: string, raw: string, key: string[], value: string): string {
  const text = fromRaw(raw);
  const document = documentOf(path, text);
  const node = document.getIn(key, true);
  if (isScalar(node) && node.range) {
    const [start, end] = node.range;
    const [before, after] = [text.slice(0, start), text.slice(end)];
    const spaced = `${start === end && before.endsWith(':') ? ' ' : ''}${JSON.stringify(value)}${after.startsWith('#') ? ' ' : ''}`;
    return toRaw(before + spaced + after);
  }
  if (path.endsWith('.json')) return toRaw(applyEdits(text, modify(text, key, value, {})));
  document.setIn(key, value);
  return toRaw(document.toString());
}
