import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { fromRaw, readRaw, toRaw, userHome } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import type { Login } from '../vault/types';
import { type FileFormat, fileStore, wholeFile } from './file-store';

export const TOKEN_CACHE = 'msal_token_cache.json';
export const SECRET_FILES = [TOKEN_CACHE, 'service_principal_entries.json'];

export type Entry = Record<string, unknown>;
/** A file's entries: tokens by their section and key, service principals by their id and tenant. */
export type Entries = Map<string, Entry>;

export const azFolder = (env: Environment, cwd = userHome(env)): string =>
  resolve(cwd, env.AZURE_CONFIG_DIR || join(userHome(env), '.azure'));

export function azLogin(source: string): Login {
  return {
    tool: 'az',
    protocol: 'https',
    host: 'azure',
    path: dirname(source),
    account: basename(source),
    active: true,
    source,
  };
}

/** Undefined for a file that is damaged, or was left half written. */
export function parseEntries(raw: string | undefined): Entries | undefined {
  return attempt(() => {
    const data = JSON.parse(
      fromRaw(raw ?? '')
        .replace(/^\uFEFF/, '')
        .trim() || '{}',
    ) as Entry[] | Record<string, Record<string, Entry>>;
    if (Array.isArray(data))
      return new Map(data.map((entry) => [JSON.stringify(['principal', entry.client_id, entry.tenant]), entry]));
    const sections = Object.entries(data);
    return new Map(
      sections.flatMap(([section, entries]) =>
        Object.entries(entries).map(([key, entry]) => [JSON.stringify([section, key]), entry]),
      ),
    );
  });
}

export function formatEntries(file: string, entries: Entries): string {
  const sections: Record<string, Record<string, Entry>> = {};
  for (const [name, entry] of entries) {
    const [section, key] = JSON.parse(name) as [string, string];
    (sections[section] ??= {})[key] = entry;
  }
  return toRaw(JSON.stringify(basename(file) === TOKEN_CACHE ? sections : [...entries.values()], null, 4));
}

/** The real az, by its full path, may have logged in beside the vault's accounts. Its entries are the newer. */
function joined(path: string, held: string | undefined, raw: string): string {
  const [older, newer] = [parseEntries(held), parseEntries(raw)];
  if (!newer) throw new CwError('CW_CONFIG', `${path} is not one of az's JSON files`);
  return older?.size && held !== raw ? formatEntries(path, new Map([...older, ...newer])) : raw;
}

const format: FileFormat = {
  files: ({ env }) => SECRET_FILES.map((name) => join(azFolder(env), name)),

  take(path, raw, { held }) {
    // The real az writes an empty cache whenever it looks for a token.
    if (parseEntries(raw)?.size === 0) return { logins: [], rest: raw };
    const taken = wholeFile.take(azLogin(path), joined(path, held.find(({ source }) => source === path)?.secret, raw));
    const old = join(dirname(path), 'accessTokens.json');
    const isLeft = existsSync(old) && parseEntries(readRaw(old))?.size;
    return { ...taken, warnings: isLeft ? [`${old} holds tokens that az no longer uses. Delete it.`] : [] };
  },

  put: (path, raw, [login]) => (raw === undefined || !login ? (raw ?? login?.secret) : joined(path, login.secret, raw)),
};

export const azStore = fileStore('az', format);
