// A pull or a push is made by the daemon, out of the broker's reach, so docker gets the value from its helper.
import { basename, join } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { readRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { RUNNER } from '../../src/harden/find-tool';
import { imagePath, pinStamp, userCanWrite } from '../../src/harden/pin';
import {
  dockerFolder,
  dockerLogin,
  type HelperLogin,
  parseDockerConfig,
  registryHost,
} from '../../src/logins/docker-config';
import { sourceOfNewLogin } from '../../src/logins/docker-store';
import { vaultLogins } from '../../src/logins/login-list';
import { platform } from '../../src/platform';
import type { HelperAnswer } from '../../src/protocol/runner';
import { masksFor } from '../../src/secrets/run-masks';
import type { Login } from '../../src/vault/types';
import type { Call } from '../call';
import { isAgent } from '../identity/launchers';
import { administrativeRequest, authorize, isPersonsOwnCommand, type Request } from '../pipeline';
import { approveOnDemand } from '../runs/on-demand';
import { acceptTool, pinDoubt, realTool } from '../runs/real-tool';
import { keepingRefusal, type Run } from '../runs/runs';
import { dockerSetup, pluginPlace } from './docker-setup';
import { approvePlace, approveRelease, personsNetwork } from './release';
import { callersSetup, rememberedSetup, strangePlace } from './setup';
import type { Seal, ToolSupport } from './support';

/** docker knows this answer by its exact words. */
const NOT_FOUND: HelperAnswer = { output: 'credentials not found in native keychain\n', status: 1 };
/** They make docker load other code, or print what it sends. */
const ESCAPES = /^(LD_(PRELOAD|AUDIT|LIBRARY_PATH)|DYLD_\w+|GODEBUG|GRPC_GO_LOG_\w+|GRPC_BINARY_LOG_FILTER)$/;

const dockerLogins = ({ agent }: Call): Login[] =>
  agent.store.unlocked?.logins().filter(({ tool }) => tool === 'docker') ?? [];
const needsLogin = ({ inspection, call }: Request): boolean =>
  inspection.class !== 'local' && dockerLogins(call).length > 0;

function daemonDoubt(request: Request): CwError | undefined {
  const place = strangePlace(request, callersSetup(request, dockerSetup));
  const fix =
    'The person approves this command, or uses that daemon once from their own terminal. Do not work around the gate.';
  return place
    ? new CwError('CW_HOST', `docker would hand a password to ${place}, which the person has not used`, fix)
    : undefined;
}

/** Whether the program that called the helper is docker or one of its known plugins, started as its run was. */
function isOwnDocker({ request }: Run, call: Call): boolean {
  if (isPersonsOwnCommand(request.call)) return true;
  const { store } = call.agent;
  const { executable = '', argv, env, cwd = '/' } = platform.image(call.caller.chain[1]?.pid ?? 0);
  const { places: known = [] } = rememberedSetup(store.vault, 'docker');
  const isPinned = executable === imagePath(store.policy.pins.docker?.path ?? '/');
  const isSystems = basename(executable).startsWith('docker') && !userCanWrite(executable);
  if (!isPinned && !isSystems && !known.includes(pluginPlace(executable))) return false;
  const approved = [...known, ...(callersSetup(request, dockerSetup).places ?? [])];
  const { places = [] } = dockerSetup({ tool: 'docker', args: argv.slice(1), env, cwd });
  return places.every((place) => approved.includes(place)) && !Object.keys(env).some((name) => ESCAPES.test(name));
}

/** A `local` command, such as `docker run`, is decided only now that it needs a login. */
async function approveLate(run: Run, call: Call): Promise<void> {
  if (run.approved) return;
  const { agent } = call;
  const { path, changed } = await realTool(run.request.call, 'docker');
  const stamp = pinStamp(path);
  run.request.doubt = (changed ? await pinDoubt(agent, 'docker', path) : undefined) ?? daemonDoubt(run.request);
  await approveOnDemand(run, call);
  if (changed) await acceptTool(agent, 'docker', path, stamp);
}

async function get(call: Call, run: Run | undefined, server: string): Promise<HelperAnswer> {
  const { store } = call.agent;
  const host = registryHost(server);
  if (store.obstacle) {
    // A public image needs no vault. docker lists the registries that it has logged in to.
    const path = join(dockerFolder(call.env, call.cwd), 'config.json');
    const listed = Object.keys(parseDockerConfig(path, readRaw(path)).auths ?? {});
    if (listed.map(registryHost).includes(host)) throw store.obstacle;
  }
  const logins = dockerLogins(call).filter((login) => login.host === host);
  const login = logins.find(({ path }) => path === server) ?? logins.find(({ path = '' }) => !path.endsWith('-token'));
  if (!login || (server.endsWith('-token') && login.path !== server)) return NOT_FOUND;
  if (run && isOwnDocker(run, call)) {
    await approveLate(run, call);
    await approvePlace(run, call, { host });
  } else await approveRelease(call, 'docker', server, { host });
  const answer: HelperLogin = { ServerURL: server, Username: login.account, Secret: store.vault.secretOf(login) };
  return { output: `${JSON.stringify(answer)}\n` };
}

async function change(call: Call, run: Run | undefined, server: string, login?: HelperLogin): Promise<HelperAnswer> {
  const { vault } = call.agent.store;
  if (!run?.request.administrative) {
    const why = `docker ${login ? 'stores' : 'removes'} a login`;
    const unshown = login && [login.Username, login.Secret];
    await authorize({ ...administrativeRequest(call, [login ? 'store' : 'erase', server], why), unshown });
  }
  const held = vaultLogins(vault, 'docker');
  const old = held.find(({ path }) => path === server);
  const source = old?.source ?? sourceOfNewLogin(vault, call);
  vault.replaceLogins('docker', [
    ...held.filter((each) => each !== old),
    ...(login ? [dockerLogin(login, source)] : []),
  ]);
  return { output: '' };
}

function answer(call: Call, run: Run | undefined, action: string | undefined, input: string) {
  const login = action === 'store' ? attempt(() => JSON.parse(input) as HelperLogin) : undefined;
  if (action === 'get') return get(call, run, input.trim());
  if (action === 'erase') return change(call, run, input.trim());
  if (login && [login.ServerURL, login.Username, login.Secret].every((field) => typeof field === 'string')) {
    return change(call, run, login.ServerURL, login);
  }
  if (action !== 'list')
    throw new CwError('CW_USAGE', 'the helper takes get, store, erase or list', 'docker calls it by itself.');
  const accounts = dockerLogins(call).map(({ path = '', account }) => [path, account] as const);
  return { output: `${JSON.stringify(Object.fromEntries(accounts))}\n` };
}

/** The masks hold the values, so they go only to the runner itself, and only for a run that may have them. */
function maskedOutput({ request, approved }: Run): Seal['output'] {
  const { agent, caller } = request.call;
  const { executable = '' } = platform.image(caller.chain[0].pid);
  const isRunner = executable === join(import.meta.dirname, RUNNER);
  if (!approved || !isAgent(caller.launcher) || !isRunner) return undefined;
  const values = dockerLogins(request.call).map((login) => [login.host, agent.store.vault.secretOf(login)] as const);
  return values.length > 0 ? { masks: masksFor(values) } : undefined;
}

export const docker: ToolSupport = {
  asksOnDemand: true,
  setup: dockerSetup,
  getsValue: needsLogin,
  doubt: (request) => (needsLogin(request) ? daemonDoubt(request) : undefined),

  seal(run) {
    const { call } = run.request;
    if (dockerLogins(call).length === 0) return Promise.resolve({});
    if (isPersonsOwnCommand(call)) {
      // This is how the person's daemons become known.
      daemonDoubt(run.request);
      return Promise.resolve({});
    }
    // Other variables stay, since compose files and `-e NAME` read them.
    const dropped = Object.keys(run.env).filter((name) => ESCAPES.test(name));
    const env: Environment = {
      ...personsNetwork(call),
      ...Object.fromEntries(dropped.map((name) => [name, undefined])),
    };
    return Promise.resolve({ env, output: maskedOutput(run) });
  },

  helper(call, [action], input) {
    const enclosing = call.agent.runs.enclosing(call.caller);
    const run = enclosing?.request.tool === 'docker' ? enclosing : undefined;
    return keepingRefusal(run, () => answer(call, run, action, input));
  },
};
