import { rmdirSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import { readRaw, tilde, writeRaw } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { rewriteKeepingOriginal, rewrittenFiles, untouchedOriginal } from '../harden/originals';
import type { StockLogins, StockStore, StoreContext } from '../harden/types';
import type { LoginWithSecret } from '../vault/types';
import { holdsLogin, loginName, vaultLogins } from './login-list';

/** What a format may know beside one file's content. */
export interface Surroundings extends Pick<StoreContext, 'paths' | 'env'> {
  /** The tool's logins in the vault. */
  held: LoginWithSecret[];
}

export interface Taken {
  logins: LoginWithSecret[];
  /** The content without them, or null when the file goes. */
  rest: string | null;
  warnings?: string[];
}

/** How a tool keeps logins in files. Content is raw, as `readRaw` gives it. A login's source is its file. */
export interface FileFormat {
  files(around: Surroundings): string[];
  /** What a missing file counts as, for a tool that needs one to find its helper. */
  blank?: string;
  take(path: string, raw: string, around: Surroundings): Taken | Promise<Taken>;
  /** Undoes `take`. A login that the real tool has put in the file since is the newer one, and stays. */
  put(
    path: string,
    raw: string | undefined,
    logins: LoginWithSecret[],
    around: Surroundings,
  ): Content | Promise<Content>;
}

type Content = string | undefined;

async function takeAll(format: FileFormat, around: Surroundings) {
  const found = [];
  for (const path of new Set(format.files(around))) {
    const raw = readRaw(path);
    const content = raw ?? format.blank;
    if (content !== undefined) found.push({ path, raw, ...(await format.take(path, content, around)) });
  }
  const warnings = [...new Set(found.flatMap((file) => file.warnings ?? []))];
  return { found, logins: found.flatMap((file) => file.logins), warnings };
}

export interface FileStore extends StockStore {
  read(program: string, context: StoreContext): Promise<StockLogins>;
}

export function fileStore(tool: string, format: FileFormat): FileStore {
  return {
    async read(_program, context) {
      const { found, ...stock } = await takeAll(format, { ...context, held: vaultLogins(context.vault, tool) });
      const remove = (): Promise<void> => {
        for (const { path, raw, rest } of found.filter((file) => file.rest !== file.raw)) {
          if (readRaw(path) !== raw) throw new CwError('CW_RETRY', `${path} changed while its logins were moved`);
          rewriteKeepingOriginal(context.vault, tool, path, rest);
        }
        return Promise.resolve();
      };
      return { ...stock, remove };
    },

    async restore(context, report) {
      const { vault, env } = context;
      const held = vaultLogins(vault, tool);
      const around = { ...context, held };
      const wasMoved = !context.pins()[tool]?.keepLogin;
      const rewritten = rewrittenFiles(vault, tool);
      const sources = wasMoved ? held.map(({ source }) => source).filter((source) => isAbsolute(source)) : [];
      for (const path of new Set([...rewritten, ...sources])) {
        const logins = held.filter(({ source }) => source === path);
        const original = untouchedOriginal(vault, tool, path);
        const had = original?.raw === undefined ? [] : (await format.take(path, original.raw, around)).logins;
        const isCurrent = had.length === logins.length && had.every((login) => holdsLogin(logins, login));
        const content = await format.put(path, original && isCurrent ? original.raw : readRaw(path), logins, around);
        writeRaw(path, content);
        if (content === undefined && format.blank) attempt(() => rmdirSync(dirname(path)));
        for (const login of logins) report.changes.push(`put ${loginName(login)} back in ${tilde(path, env)}`);
      }
      return [];
    },

    exposed: (place) => takeAll(format, { ...place, held: [] }),
  };
}

/** A file that is a credential as a whole, such as a token cache. */
export const wholeFile = {
  take: (login: Omit<LoginWithSecret, 'protocol' | 'active' | 'secret'>, raw: string): Taken => ({
    logins: [{ ...login, protocol: 'https', active: true, secret: raw }],
    rest: null,
  }),
  put: (raw: string | undefined, [login]: LoginWithSecret[]): Content => raw ?? login?.secret,
};
