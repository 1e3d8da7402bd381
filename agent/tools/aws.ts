import { join, resolve } from 'node:path';
import type { Environment, Invocation } from '../../src/classify/types';
import { expandTilde } from '../../src/common/paths';
import { readRaw, writeRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { awsFile, CACHE, type FileKind, heldSettings, parseLines, profilesInFiles } from '../../src/logins/aws-config';
import { awsStore, putProfiles } from '../../src/logins/aws-store';
import { vaultLogins } from '../../src/logins/login-list';
import { homeVariables } from '../../src/platform/windows/environment';
import type { Login } from '../../src/vault/types';
import type { Call } from '../call';
import { isPersonsOwnCommand, type Request } from '../pipeline';
import { newPlaceholder } from '../runs/placeholder';
import { keepingRefusal, type Run } from '../runs/runs';
import { type AwsKeys, forgetKeys, keysFor, removedSsoTokens, writeSsoTokens } from './aws-keys';
import { awsService, isAwsHost } from './aws-service';
import { collectLogins } from './collect';
import { flagsOf, withFlags } from './flags';
import { approvePlace, approveRelease, guardedEnvironment } from './release';
import { bundleWithBroker, proxyVariables, routeThroughBroker, trustedBy } from './routing';
import { folderFor } from './run-folder';
import { callersSetup, personsSetup, type Setup, strangePlace } from './setup';
import type { Seal, ToolSupport } from './support';

/** These print the keys, or sign something that never passes the broker. */
const NEEDS_KEYS =
  /^(configure (get|export-credentials)|s3 presign|eks get-token|\S+ generate-db-\S*auth-token|codecommit credential-helper|ssm start-session|ec2-instance-connect (ssh|open-tunnel))$/;
const OWN_VARIABLES =
  /^AWS_(\w*PROFILE|\w*REGION|ENDPOINT_URL\w*|CONFIG_FILE|SHARED_CREDENTIALS_FILE|EC2_METADATA_DISABLED|MAX_ATTEMPTS|\w*ACCESS_KEY\w*|SESSION_TOKEN|STS_REGIONAL_ENDPOINTS)$/;
/** Where a machine's own role is served. */
const LINK_LOCAL = '169.254.169.254,169.254.170.2,169.254.170.23';

const commandOf = ({ inspection }: Request): string => inspection.command.join(' ');
const profileLogins = ({ agent }: Call): Login[] =>
  agent.store.unlocked?.logins().filter(({ tool, path }) => tool === 'aws' && path !== CACHE) ?? [];
const picked = (env: Environment, names: RegExp): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)));

function getsValue(request: Request): boolean {
  const { inspection, call, administrative } = request;
  if (administrative) return commandOf(request).startsWith('sso ') || commandOf(request) === 'configure mfa-login';
  return (
    NEEDS_KEYS.test(commandOf(request)) &&
    inspection.class !== 'local' &&
    (inspection.class === 'reveal' || isPersonsOwnCommand(call))
  );
}

function setupOf(invocation: Invocation): Setup {
  const { env, cwd, args } = invocation;
  const flag = flagsOf(invocation);
  const name = flag('profile') ?? env.AWS_PROFILE ?? env.AWS_DEFAULT_PROFILE ?? 'default';
  const profile = attempt(() => profilesInFiles(env).get(name)) ?? {};
  const bundle = flag('ca-bundle') ?? env.AWS_CA_BUNDLE ?? profile.ca_bundle ?? env.REQUESTS_CA_BUNDLE;
  const authorities = bundle ? [resolve(cwd, expandTilde(bundle, env.HOME))] : [];
  const endpoints = picked(env, /^AWS_ENDPOINT_URL/);
  // At harden, every profile's endpoint counts.
  const inConfig = parseLines(attempt(() => readRaw(awsFile(env, 'config'))) ?? '')
    .filter(({ section }) => args.length === 0 || section === `services ${profile.services}`)
    .map(({ raw }) => /^\s*endpoint_url\s*=\s*(\S+)/i.exec(raw)?.[1]);
  const urls = [flag('endpoint-url'), ...Object.values(endpoints), profile.endpoint_url, ...inConfig];
  const places = urls.flatMap((url) => attempt(() => new URL(url ?? '')) ?? []).filter((url) => !isAwsHost(url));
  return {
    places: places.map(({ origin }) => origin),
    authorities,
    variables: {
      AWS_ENDPOINT_URL: profile.endpoint_url,
      ...endpoints,
      ...picked(env, /^AWS_\w*REGION$/),
      AWS_CA_BUNDLE: authorities[0],
    },
    files: picked(env, /^AWS_(CONFIG|SHARED_CREDENTIALS)_FILE$/),
  };
}

/** Copies of the person's files as they would be without CmdWarden. Only `revealed` keeps its secrets. */
function restoredFiles(run: Run, folder: string, kinds: FileKind[], revealed?: string): Environment {
  const logins = vaultLogins(run.request.call.agent.store.vault, 'aws').filter(({ path }) => path !== CACHE);
  const shown = logins.map((login) => {
    const settings = Object.entries(heldSettings(login));
    const kept = settings.filter(([key]) => login.account === revealed || !/secret|token|process/.test(key));
    return { ...login, secret: JSON.stringify(Object.fromEntries(kept)) };
  });
  const entries = kinds.map((kind) => {
    const own = shown.filter(({ path }) => path === kind);
    writeRaw(join(folder, kind), putProfiles(readRaw(awsFile(run.env, kind)) ?? '', kind, own));
    return [kind === 'config' ? 'AWS_CONFIG_FILE' : 'AWS_SHARED_CREDENTIALS_FILE', join(folder, kind)] as const;
  });
  return Object.fromEntries(entries);
}

/** `aws configure get` reads the files, and never asks the helper. */
async function sealSetting(run: Run): Promise<Seal> {
  const { call, inspection } = run.request;
  if (profileLogins(call).length === 0 || call.agent.store.policy.pins.aws?.keepLogin) return {};
  // It could name any file of the person's, and would get a copy.
  if (call.account) return {};
  const privateFolder = folderFor(run);
  const revealed = run.reveals ? (await inspection.target()).profile : undefined;
  const env = restoredFiles(run, privateFolder, ['config', 'credentials'], revealed);
  return { ...(run.reveals && sealWithKeys(run)), env, privateFolder, supervise: true };
}

/** A login is left in aws's own files, and moved from there when the command ends. */
function sealLogin(run: Run): Seal {
  const { vault } = run.request.call.agent.store;
  const command = commandOf(run.request);
  const logins = vaultLogins(vault, 'aws');
  const privateFolder = command.startsWith('sso ') ? folderFor(run) : undefined;
  const env = privateFolder ? restoredFiles(run, privateFolder, ['config']) : {};
  const home = command === 'sso logout' ? privateFolder : undefined;
  if (home) writeSsoTokens(home, logins);
  const finish = (): Promise<void> => {
    forgetKeys(vault);
    return collectLogins(run, awsStore, { dropped: home ? removedSsoTokens(home, logins) : [] });
  };
  return { env: { ...env, ...(home && homeVariables(home)) }, privateFolder, finish };
}

function sealWithKeys(run: Run): Seal {
  const { variables } = personsSetup(run.request, callersSetup(run.request, setupOf));
  const guarded = guardedEnvironment(run, OWN_VARIABLES);
  return { base: guarded && { ...guarded, AWS_CA_BUNDLE: variables?.AWS_CA_BUNDLE, AWS_PAGER: '' } };
}

async function sealTraffic(run: Run): Promise<Seal> {
  const own = callersSetup(run.request, setupOf);
  const proxy = await routeThroughBroker(run, awsService(run, own.places ?? [], personsSetup(run.request, own)));
  const bundle = bundleWithBroker(run, trustedBy(own.authorities?.[0]));
  const env = { ...proxyVariables(proxy), NO_PROXY: LINK_LOCAL, AWS_CA_BUNDLE: bundle };
  return { env, argv: withFlags(run.request, { 'ca-bundle': bundle }) };
}

async function keysForCaller(call: Call, run: Run | undefined, profile: string): Promise<AwsKeys> {
  const login = profileLogins(call).find(({ account }) => account === profile);
  if (run && !run.reveals) {
    if (login && run.approved) {
      await approvePlace(run, call, { profile });
      // A login that has expired fails here, where aws shows the reason.
      await keysFor(call, profile);
    }
    if (login || !run.approved)
      return { AccessKeyId: login ? call.agent.runs.lend(run, login) : newPlaceholder(), SecretAccessKey: 'sealed' };
  } else await (run ? approvePlace(run, call, { profile }) : approveRelease(call, 'aws', profile, { profile }));
  return keysFor(call, profile);
}

export const aws: ToolSupport = {
  setup: setupOf,
  getsValue,

  doubt(request) {
    if (request.inspection.class === 'local' || profileLogins(request.call).length === 0) return undefined;
    const place = strangePlace(request, callersSetup(request, setupOf));
    const fix =
      'The person approves this command, or uses that endpoint once from their own terminal. Do not work around the gate.';
    return place ? new CwError('CW_HOST', `aws is pointed at ${place}, which the person has not used`, fix) : undefined;
  },

  async seal(run) {
    const { request } = run;
    run.reveals = getsValue(request);
    if (commandOf(request) === 'configure get') return sealSetting(run);
    if (request.inspection.class === 'local') return {};
    if (request.administrative) return sealLogin(run);
    if (profileLogins(request.call).length === 0) return {};
    return run.reveals ? sealWithKeys(run) : sealTraffic(run);
  },

  async helper(call, [profile = '']) {
    const enclosing = call.agent.runs.enclosing(call.caller);
    const run = enclosing?.request.tool === 'aws' ? enclosing : undefined;
    const keys = await keepingRefusal(run, () => keysForCaller(call, run, profile));
    return { output: `${JSON.stringify({ Version: 1, ...keys })}\n` };
  },
};
