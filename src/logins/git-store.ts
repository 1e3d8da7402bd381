import { isAbsolute } from 'node:path';
import type { Environment } from '../classify/types';
import { readRaw, writeRaw } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import { findRealTool } from '../harden/find-tool';
import { rewriteKeepingOriginal, rewrittenFiles, untouchedOriginal } from '../harden/originals';
import type { HardenContext, HardenReport, StockLogins, StockStore } from '../harden/types';
import type { Login, LoginWithSecret } from '../vault/types';
import { type ConfigEntry, isGhHelper, otherHelpers, readGitConfig } from './git-config';
import { gitExposures } from './git-exposure';
import {
  askHelpers,
  eachHelper,
  eraseFromFormerHelper,
  formerHelpers,
  type HelperEntry,
  helperOfSource,
  plainStoreOf,
  queryFor,
  runCredential,
} from './git-helpers';
import { parseStoreFile, storeFiles, storeLines, withoutLogins } from './git-store-file';
import {
  HELPER_PREFIX,
  holdsLogin,
  loginName,
  mergeLogins,
  sameAccount,
  sameLogins,
  sourceName,
  vaultLogins,
} from './login-list';

const WELL_KNOWN_SITES = ['https://github.com', 'https://gitlab.com', 'https://bitbucket.org'];

export function loginsInStoreFiles(helpers: HelperEntry[], env: Environment): LoginWithSecret[] {
  return storeFiles(helpers, env).flatMap((file) => parseStoreFile(readRaw(file) ?? '', file));
}

/** A keyring helper cannot list what it holds, so it is asked for each site that the config or a login names. */
async function loginsInKeyringHelpers(
  git: string,
  env: Environment,
  config: ConfigEntry[],
  known: readonly Login[],
): Promise<LoginWithSecret[]> {
  const texts = [...WELL_KNOWN_SITES, ...known.map(({ protocol, host }) => `${protocol}://${host}`)];
  texts.push(...config.flatMap(({ key, value }) => [key.replace(/\.\w+$/, ''), value]));
  const sites = new Set(
    texts.flatMap((text) => /\b(https?:\/\/)(?:[^/@]*@)?([\w.:-]+)/.exec(text.toLowerCase())?.slice(1).join('') ?? []),
  );
  const keyrings = eachHelper(otherHelpers(config)).filter(
    ([{ value }]) => (plainStoreOf(value) ?? 'store') !== 'store',
  );
  const logins: LoginWithSecret[] = [];
  for (const helper of keyrings) {
    for (const site of sites) {
      const [protocol, host] = site.split('://') as [Login['protocol'], string];
      const found = await askHelpers(git, env, helper, { protocol, host });
      if (found)
        logins.push({
          tool: 'git',
          host,
          protocol,
          account: found.username,
          active: true,
          source: found.source,
          secret: found.password,
        });
    }
  }
  return logins;
}

async function readGitLogins(git: string, context: HardenContext, known: readonly Login[]): Promise<StockLogins> {
  const { env, cwd, vault } = context;
  const global = await readGitConfig(git, env);
  const local = (await readGitConfig(git, env, cwd).catch(() => [])).filter(({ scope }) => scope === 'local');
  const remotes = local.filter(({ key }) => key.startsWith('remote.'));
  const helpers = otherHelpers(global);
  const inFiles = loginsInStoreFiles(helpers, env);
  const inHelpers = await loginsInKeyringHelpers(git, env, [...global, ...remotes], [...known, ...inFiles]);
  return {
    logins: [...inFiles, ...inHelpers],
    warnings: gitExposures([...global, ...local], env).map(({ message, fix }) => `${message}. ${fix}`),
    async remove() {
      for (const file of new Set(inFiles.map(({ source }) => source))) {
        const raw = readRaw(file) ?? '';
        if (
          !sameLogins(
            parseStoreFile(raw, file),
            inFiles.filter(({ source }) => source === file),
          )
        ) {
          throw new CwError('CW_RETRY', `${file} changed while it was being moved`);
        }
        rewriteKeepingOriginal(vault, 'git', file, withoutLogins(raw));
      }
      for (const login of inHelpers)
        await eraseFromFormerHelper(git, env, login.source, { ...queryFor(login), password: login.secret });
    },
  };
}

/** A login that came back to the file since harden is newer than the vault's, and stays. */
function restoreFile({ vault }: HardenContext, file: string, all: LoginWithSecret[]): void {
  const logins = all.filter(({ source }) => source === file);
  const original = untouchedOriginal(vault, 'git', file)?.raw;
  const before = parseStoreFile(original ?? '', file);
  // The same account may have been in two stores, of which the vault kept the first.
  const shadowed = (old: Login): boolean => all.some((login) => sameAccount(login, old) && login.source !== file);
  const unchanged =
    logins.every((login) => holdsLogin(before, login)) &&
    before.every((old) => holdsLogin(logins, old) || shadowed(old));
  if (original !== undefined && unchanged) return writeRaw(file, original);
  const raw = readRaw(file);
  const present = parseStoreFile(raw ?? '', file);
  const missing = logins.filter((login) => !present.some((other) => sameAccount(login, other)));
  if (missing.length > 0) writeRaw(file, (raw ?? '') + (/[^\n]$/.test(raw ?? '') ? '\n' : '') + storeLines(missing));
}

/** Returns the source that took the login, after reading it back from there. */
async function storeInHelpers(
  git: string,
  env: Environment,
  helpers: HelperEntry[],
  login: LoginWithSecret,
): Promise<string | undefined> {
  await runCredential(git, env, helpers, 'approve', { ...queryFor(login), password: login.secret });
  const stored = await askHelpers(git, env, helpers, queryFor(login));
  return stored?.password === login.secret ? stored.source : undefined;
}

async function restore(context: HardenContext, report: HardenReport): Promise<LoginWithSecret[]> {
  const { env, vault, paths } = context;
  const git = findRealTool('git', env.PATH, paths) ?? context.pins().git?.path ?? 'git';
  const logins = mergeLogins(vaultLogins(vault, 'git'));
  const inFiles = logins.filter(({ source }) => isAbsolute(source));
  const homeless: LoginWithSecret[] = [];
  const say = (login: Login, source: string): number =>
    report.changes.push(`${loginName(login)} is back in ${sourceName(source, env)}`);

  // Files first: the `store` helper may add to them below.
  for (const file of new Set([...rewrittenFiles(vault, 'git'), ...inFiles.map(({ source }) => source)]))
    restoreFile(context, file, logins);
  for (const login of inFiles) say(login, login.source);
  for (const login of logins.filter((login) => !inFiles.includes(login))) {
    const cameFromHelper = login.source.startsWith(HELPER_PREFIX);
    const helpers = cameFromHelper
      ? helperOfSource(login.source)
      : formerHelpers(vault).filter(({ value }) => !isGhHelper(value));
    const source = await storeInHelpers(git, env, helpers, login);
    if (source) say(login, source);
    else if (!cameFromHelper) homeless.push(login);
    else {
      const fix = 'Unlock its keyring and run `cw unharden git` again. The login is still in the vault.';
      throw new CwError('CW_KEYRING', `${sourceName(login.source, env)} did not take ${loginName(login)} back`, fix);
    }
  }
  return homeless;
}

export const gitStore: StockStore = { read: readGitLogins, restore };
