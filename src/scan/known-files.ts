import { realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { attempt } from '../diagnostics/error';
import { commandLine } from '../diagnostics/printable';
import { parseEnvFile } from '../env/env-file';
import { readTextFile } from '../env/text-file';
import { CREDENTIAL_FILES, type CredentialFile, credentialsIn, placesOf } from './credential-files';
import { isBareKey, isInSshFolder } from './ssh-keys';
import { isSecretSetting } from './values';

export interface SecretFile {
  kind: 'credential-file' | 'env-file' | 'ssh-key';
  /** Such as "gh login". */
  what: string;
  /** The command that takes the secret out of the file, where there is one. */
  fix?: string;
}

const ENV_NAME = /^\.env(?:[._-].+)?$|.\.env$|^\.dev\.vars$|^\.flaskenv$/i;
const NOT_SETTINGS =
  /(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults|schema)(?:[._-]|$)|\.(?:[cm]?[jt]s|md|json|ya?ml|swp|cw-draft)$/i;

/** By name alone. `.env.example` and its like are meant to be read. */
export function isEnvFile(path: string): boolean {
  const name = basename(path);
  return ENV_NAME.test(name) && !NOT_SETTINGS.test(name);
}

export const realPath = (path: string): string => attempt(() => realpathSync.native(path)) ?? resolve(path);

/** By place alone, through any links. */
export function credentialFileAt(path: string, env: Environment): CredentialFile | undefined {
  const real = realPath(path);
  const isHere = (place: string): boolean => [real, dirname(real)].includes(realPath(place));
  return CREDENTIAL_FILES.find((file) => attempt(() => placesOf(file, env))?.some(isHere));
}

/**
 * Says so when reading this absolute path would show a credential in plain text. A file of those names that holds
 * none, such as a `.env` after `cw env import`, gives undefined. Only such files are opened.
 */
export function secretFileAt(path: string, env: Environment): SecretFile | undefined {
  const real = realPath(path);
  const text = (): string => attempt(() => readTextFile(real).text) ?? '';
  if (isEnvFile(path) || isEnvFile(real)) {
    if (!parseEnvFile(text()).assignments.some(({ key, value }) => isSecretSetting(key, value))) return undefined;
    return { kind: 'env-file', what: 'secrets in plain text', fix: commandLine(['cw', 'env', 'import', path]) };
  }
  const file = credentialFileAt(path, env);
  if (file && credentialsIn(file, text()).length > 0)
    return { kind: 'credential-file', what: file.what, fix: file.tool && `cw harden ${file.tool}` };
  if ([path, real].some((each) => /[/\\]\.ssh[/\\]/.test(each)) && isBareKey(text()))
    return {
      kind: 'ssh-key',
      what: 'SSH key without a passphrase',
      fix: isInSshFolder(path, env) ? 'cw harden ssh' : commandLine(['ssh-keygen', '-p', '-f', path]),
    };
  return undefined;
}
