// A profile's keys. For SSO and roles the pinned aws makes them, in a home of its own that only the agent fills.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { readRaw, writeRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { commandLine } from '../../src/diagnostics/printable';
import { QUIET } from '../../src/harden/pin';
import { writeDurably } from '../../src/home/files';
import {
  awsFile,
  heldProfiles,
  parseLines,
  profilesInFiles,
  type Settings,
  settingsOf,
} from '../../src/logins/aws-config';
import { vaultLogins } from '../../src/logins/login-list';
import { platform } from '../../src/platform';
import { homeVariables } from '../../src/platform/windows/environment';
import type { LoginWithSecret, OpenVault } from '../../src/vault/types';
import type { Call } from '../call';
import { makePrivateFolder } from '../runs/private-folder';
import { pinDoubt, realTool } from '../runs/real-tool';
import { runErrand } from './errand';
import { personsNetwork } from './release';
import { rememberedSetup } from './setup';
import { oneAtATime } from './turns';

export interface AwsKeys {
  AccessKeyId: string;
  SecretAccessKey: string;
  SessionToken?: string;
  Expiration?: string;
}

/** SDKs ask again for keys that last less than a quarter of an hour, but a role's shortest session is just that long. */
const RENEW_BEFORE_MS = 10 * 60_000;
/** The settings that are read from the person's files, since none of them can run a program or name a host. */
const HARMLESS =
  /^(region|sts_regional_endpoints|use_\w+_endpoint|role_session_name|duration_seconds|external_id|sso_(start_url|region|registration_scopes))$/;

const minted = new WeakMap<OpenVault, Map<string, AwsKeys>>();

export const forgetKeys = (vault: OpenVault): void => void minted.delete(vault);
const isSsoToken = ({ source }: LoginWithSecret): boolean => source.includes('/sso/cache/');

const harmless = (settings: Settings = {}): Settings =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => HARMLESS.test(key)));
const section = (header: string, settings: Settings): string =>
  [`[${header}]`, ...Object.entries(settings).map(([key, value]) => `${key} = ${value}`), ''].join('\n');

/** A config file with these profiles as the vault has them, and the ones that they come from. */
function configFor(names: string[], logins: LoginWithSecret[], env: Environment): string {
  const [held, inFiles] = [heldProfiles(logins), profilesInFiles(env)];
  const lines = parseLines(readRaw(awsFile(env, 'config')) ?? '');
  const sections = new Map<string, Settings>();
  // It grows while it is read.
  const wanted = new Set(names);
  for (const name of wanted) {
    const settings = held.get(name) ?? {};
    sections.set(`profile ${commandLine([name])}`, { ...harmless(inFiles.get(name)), ...settings });
    if (settings.source_profile) wanted.add(settings.source_profile);
    if (!settings.sso_session) continue;
    const header = `sso-session ${settings.sso_session}`;
    sections.set(header, harmless(settingsOf(lines.filter((line) => line.section.replace(/["']/g, '') === header))));
  }
  return [...sections].map(([header, settings]) => section(header, settings)).join('');
}

const tokenPath = (home: string, { account }: LoginWithSecret): string => join(home, '.aws/sso/cache', account);

export function writeSsoTokens(home: string, logins: LoginWithSecret[]): void {
  for (const login of logins.filter(isSsoToken)) writeRaw(tokenPath(home, login), login.secret);
}

export function removedSsoTokens(home: string, logins: LoginWithSecret[]): LoginWithSecret[] {
  return logins.filter((login) => isSsoToken(login) && !existsSync(tokenPath(home, login)));
}

async function mint(call: Call, profile: string, config: string): Promise<AwsKeys> {
  const { agent } = call;
  const { vault } = agent.store;
  const { path, changed } = await realTool(call, 'aws');
  const doubt = changed && (await pinDoubt(agent, 'aws', path));
  if (doubt) throw doubt;
  const logins = vaultLogins(vault, 'aws');
  const HOME = makePrivateFolder(agent.paths);
  try {
    writeDurably(join(HOME, '.aws/config'), config);
    writeSsoTokens(HOME, logins);
    const { variables } = rememberedSetup(vault, 'aws');
    const env = { ...personsNetwork(call), ...variables, ...QUIET, ...homeVariables(HOME), PATH: platform.trustedPath };
    const { output, failure } = await runErrand(path, ['configure', 'export-credentials', `--profile=${profile}`], {
      env,
    });
    // aws may have renewed its token even if it then failed.
    const renewed = logins.map((login) => ({
      ...login,
      secret: (isSsoToken(login) && readRaw(tokenPath(HOME, login))) || login.secret,
    }));
    if (renewed.some(({ secret }, index) => secret !== logins[index]?.secret)) vault.replaceLogins('aws', renewed);
    const keys = attempt(() => JSON.parse(output) as AwsKeys);
    if (keys?.SecretAccessKey) return keys;
    const renewal = config.includes('sso_')
      ? `runs \`aws sso login --profile ${profile}\``
      : 'checks the role and its source profile';
    const fix = `The person ${renewal} in their own terminal. Do not look for another credential.`;
    throw new CwError('CW_EXPIRED', `aws got no keys for the profile ${profile}: ${failure?.split('\n').at(-1)}`, fix);
  } finally {
    rmSync(HOME, { recursive: true, force: true });
  }
}

export async function keysFor(call: Call, profile: string): Promise<AwsKeys> {
  const { store, desktop } = call.agent;
  const { vault } = store;
  const logins = vaultLogins(vault, 'aws');
  const settings = heldProfiles(logins).get(profile) ?? {};
  if (!settings.role_arn && !settings.sso_account_id) {
    const { aws_access_key_id: AccessKeyId, aws_secret_access_key: SecretAccessKey } = settings;
    const SessionToken = settings.aws_session_token || settings.aws_security_token;
    if (AccessKeyId && SecretAccessKey) return { AccessKeyId, SecretAccessKey, SessionToken };
    const fix = `The person runs \`aws configure --profile ${profile}\` in their own terminal.`;
    throw new CwError('CW_EXPIRED', `the vault has no whole pair of keys for the AWS profile ${profile}`, fix);
  }
  const config = configFor([profile], logins, { ...desktop.env, ...rememberedSetup(vault, 'aws').files });
  const known = minted.get(vault) ?? new Map<string, AwsKeys>();
  minted.set(vault, known);
  const fresh = (): AwsKeys | undefined => {
    const keys = known.get(config);
    return Date.parse(keys?.Expiration ?? '') - Date.now() > RENEW_BEFORE_MS ? keys : undefined;
  };
  // In turn, since a refresh token may be good for one use only.
  return (
    fresh() ??
    oneAtATime(async () => {
      const keys = fresh() ?? (await mint(call, profile, config));
      known.set(config, keys);
      return keys;
    })
  );
}
