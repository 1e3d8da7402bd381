import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import { entriesOf } from '../common/paths';
import { breakOf, toRaw, withLinesAdded } from '../common/user-files';
import { commandLine } from '../diagnostics/printable';
import { TOOL_HELPER } from '../harden/runtime';
import { isWindows } from '../platform/choose';
import type { LoginWithSecret } from '../vault/types';
import {
  awsFile,
  awsFolder,
  CACHE,
  type FileKind,
  heldProfiles,
  heldSettings,
  type Line,
  parseLines,
  profileOf,
  profilesInFiles,
  type Settings,
  settingsOf,
  SSO_KEYS,
  STATIC_KEYS,
} from './aws-config';
import { type FileFormat, fileStore, type Surroundings, type Taken, wholeFile } from './file-store';

const PROCESS_KEY = 'credential_process';
/** With any of these in a profile, an SDK would not come to its `credential_process`. */
const MOVED_KEYS = [...STATIC_KEYS, ...SSO_KEYS, 'role_arn', 'source_profile', PROCESS_KEY];
const MARK = /^(\s*)# (\w+)(?: = .*)? is in CmdWarden's vault(\r?\n)?$/;

const isOwnHelper = ({ key, value }: Line): boolean => key === PROCESS_KEY && Boolean(value?.includes(TOOL_HELPER));
const isMoved = (line: Line): boolean => MOVED_KEYS.includes(line.key ?? '') && !isOwnHelper(line);
const indentOf = ({ raw }: Line): string => /^[ \t]*/.exec(raw)?.[0] ?? '';

/** On Windows aws knows only double quotes and reads the file in the system's code page, so an odd path is left to PATH. */
function helperCommand({ paths }: Surroundings, profile: string): string {
  const helper = join(paths.bin, TOOL_HELPER);
  if (!isWindows) return commandLine([helper, 'aws', profile]);
  const name = /^[\w@+.-]+$/.test(profile) ? profile : `"${profile}"`;
  return `${/^[\w:\\.-]+$/.test(helper) ? helper : TOOL_HELPER}.exe aws ${name}`;
}

function allProfiles({ env, held }: Surroundings): Map<string, Settings> {
  const [inVault, inFiles] = [heldProfiles(held), profilesInFiles(env)];
  const names = [...inFiles.keys(), ...inVault.keys()];
  return new Map(names.map((name) => [name, { ...inVault.get(name), ...inFiles.get(name) }]));
}

/** The agent can make a profile's credentials unless that takes an MFA code, or something outside the vault. */
function isMovable(profiles: Map<string, Settings>, name: string, seen: string[] = []): boolean {
  const settings = profiles.get(name) ?? {};
  const hasOwn =
    [...STATIC_KEYS, 'sso_account_id'].some((key) => settings[key]) || settings[PROCESS_KEY]?.includes(TOOL_HELPER);
  const { role_arn: role, source_profile: source, mfa_serial: needsCode } = settings;
  if (!role || seen.includes(name)) return Boolean(hasOwn);
  return !needsCode && source !== undefined && isMovable(profiles, source, [...seen, name]);
}

function warningsAbout(profiles: Map<string, Settings>): string[] {
  return [...profiles].flatMap(([name, settings]) => {
    if (isMovable(profiles, name)) return [];
    const outside = `The AWS profile ${name} stays outside the vault`;
    if (settings.mfa_serial)
      return [`${outside}: aws asks for its MFA code, and keeps the session in ~/.aws/cli/cache.`];
    const own = [PROCESS_KEY, 'login_session', ...STATIC_KEYS].find((key) => settings[key]);
    return own ? [`${outside}, with its ${own}.`] : [];
  });
}

function cacheFiles(around: Surroundings): string[] {
  const profiles = allProfiles(around);
  const movable = [...profiles].filter(([name]) => isMovable(profiles, name)).map(([, settings]) => settings);
  const sessions = movable.flatMap((settings) => settings.sso_session ?? settings.sso_start_url ?? []);
  const [tokens, roles] = [join(awsFolder(around.env), 'sso/cache'), join(awsFolder(around.env), 'cli/cache')];
  const isInUse = [...profiles].some(([name, settings]) => settings.role_arn && !isMovable(profiles, name));
  const cached = isInUse ? [] : entriesOf(roles).filter((file) => file.endsWith('.json'));
  return [
    ...sessions.map((session) => join(tokens, `${createHash('sha1').update(session).digest('hex')}.json`)),
    ...cached,
  ];
}

function kindOf(path: string, { env, held }: Surroundings): FileKind | undefined {
  const kinds = ['credentials', 'config'] as const;
  const isKind = (kind: FileKind): boolean => held.some((login) => login.source === path && login.path === kind);
  return kinds.find((kind) => awsFile(env, kind) === path) ?? kinds.find(isKind);
}

function takeProfiles(source: string, raw: string, kind: FileKind, around: Surroundings): Taken {
  const profiles = allProfiles(around);
  const lines = parseLines(raw);
  const logins: LoginWithSecret[] = [];
  const warnings = warningsAbout(profiles);
  for (const section of new Set(lines.filter(isMoved).map((line) => line.section))) {
    const account = profileOf(section, kind);
    const own = lines.filter((line) => line.section === section);
    const moved = own.filter(isMoved);
    const last = moved.at(-1);
    if (!account || !last || !isMovable(profiles, account)) continue;
    // The helper is told only a profile's name, so the vault has room for one of each.
    const rival = around.held.find(
      (login) => login.account === account && login.path === kind && login.source !== source,
    );
    if (rival) {
      warnings.push(
        `The AWS profile ${account} in ${source} stays outside the vault, which has the one from ${rival.source}.`,
      );
      continue;
    }
    // While the section names the helper, the vault's settings count as standing in it.
    const hasHelper = own.some(isOwnHelper);
    const held = around.held.find((login) => hasHelper && login.account === account && login.path === kind);
    const settings = { ...(held && heldSettings(held)), ...settingsOf(moved) };
    const secret = JSON.stringify(settings);
    logins.push({ tool: 'aws', protocol: 'https', host: 'aws', path: kind, account, active: true, source, secret });
    for (const line of own) if (moved.some(({ key }) => key === MARK.exec(line.raw)?.[2])) line.raw = '';
    const helper = `${indentOf(last)}${PROCESS_KEY} = ${helperCommand(around, account)}`;
    for (const line of moved) {
      const isShown = ![...STATIC_KEYS, PROCESS_KEY].includes(line.key ?? '');
      const mark = `${indentOf(line)}# ${line.key}${isShown ? ` = ${line.value}` : ''} is in CmdWarden's vault`;
      const text = line === last && !hasHelper ? mark + breakOf(raw) + helper : mark;
      line.raw = toRaw(text) + (/\r?\n$/.exec(line.raw)?.[0] ?? '');
    }
  }
  return { logins, rest: lines.map((line) => line.raw).join(''), warnings };
}

export function putProfiles(raw: string, kind: FileKind, logins: LoginWithSecret[]): string {
  const lines = parseLines(raw);
  const added: string[] = [];
  for (const login of logins) {
    const own = lines.filter((line) => profileOf(line.section, kind) === login.account);
    const present = settingsOf(own.filter((line) => !isOwnHelper(line)));
    const missing = new Map(Object.entries(heldSettings(login)).filter(([key]) => !(key in present)));
    const settingLine = (key: string): string => toRaw(`${key} = ${missing.get(key)}`);
    const helper = own.find(isOwnHelper);
    if (own.length === 0) {
      const header = kind === 'config' && login.account !== 'default' ? `profile ${login.account}` : login.account;
      added.push(toRaw(`[${header}]`), ...[...missing.keys()].map(settingLine));
    }
    // Without the helper, the person has given the profile something else since.
    if (!helper) continue;
    for (const line of own) {
      const [, indent, key = '', end = breakOf(raw)] = MARK.exec(line.raw) ?? [];
      if (missing.has(key)) line.raw = indent + settingLine(key) + end;
      missing.delete(key);
    }
    helper.raw = [...missing.keys()].map((key) => indentOf(helper) + settingLine(key) + breakOf(raw)).join('');
    helper.key = undefined;
  }
  const kept = lines.filter((line) => !isOwnHelper(line) && !MARK.test(line.raw));
  return withLinesAdded(kept.map((line) => line.raw).join(''), added);
}

const format: FileFormat = {
  files: (around) => [awsFile(around.env, 'credentials'), awsFile(around.env, 'config'), ...cacheFiles(around)],

  take(path, raw, around) {
    const kind = kindOf(path, around);
    if (kind) return takeProfiles(path, raw, kind, around);
    return wholeFile.take({ tool: 'aws', host: 'aws', path: CACHE, account: basename(path), source: path }, raw);
  },

  put(path, raw, logins, around) {
    const kind = kindOf(path, around);
    return kind && (raw !== undefined || logins.length > 0)
      ? putProfiles(raw ?? '', kind, logins)
      : wholeFile.put(raw, logins);
  },
};

export const awsStore = fileStore('aws', format);
