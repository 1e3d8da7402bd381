import { resolve } from 'node:path';
import { classOfMethod } from '../../src/classify/classes';
import type { Environment, Invocation } from '../../src/classify/types';
import { expandTilde } from '../../src/common/paths';
import { readRaw, writeRaw } from '../../src/common/user-files';
import { attempt } from '../../src/diagnostics/error';
import { keyOf, kindOf, LEFT_PLACEHOLDER, npmFormat, npmStore } from '../../src/logins/npm-store';
import { projectSettings, type Settings, settingsIn, settingsInEnvironment, userConfig } from '../../src/logins/npmrc';
import type { Login, OpenVault } from '../../src/vault/types';
import { isPersonsOwnCommand } from '../pipeline';
import { placeholderIn } from '../runs/placeholder';
import type { Run } from '../runs/runs';
import { withoutBypass } from '../runs/seal-git';
import { collectLogins } from './collect';
import { flagsOf } from './flags';
import { headerTokenService } from './header-token';
import { bundleWithBroker, routeThroughBroker } from './routing';
import type { Passage, Service, Use } from './service';
import { invocationOf, personsSetup, type Setup } from './setup';
import type { Seal, ToolSupport } from './support';

const MINTS = /\/-\/(npm\/v1\/tokens|v1\/login|user\/org\.couchdb\.user)/;
const AUDITS = /\/-\/npm\/v1\/security\/[\w/-]+$/;

const configFile = (invocation: Invocation): string =>
  userConfig(invocation.env, invocation.cwd, flagsOf(invocation)('userconfig'));

function classOf({ method, path }: Passage): Use['class'] {
  if (method === 'POST' && AUDITS.test(path)) return 'read';
  return /^P/.test(method) && MINTS.test(path) ? 'reveal' : classOfMethod(method);
}

/** A project's own `.npmrc` is left out: it must not choose whom the broker trusts with a token. */
function setupOf(invocation: Invocation): Setup {
  const file = settingsIn(attempt(() => readRaw(configFile(invocation))));
  const settings = new Map([...file, ...settingsInEnvironment(invocation.env)]);
  const cafile = settings.get('cafile');
  const proxy = [settings.get('https-proxy'), settings.get('proxy')].find((url) => url?.includes('://'));
  return { authorities: cafile ? [resolve(invocation.cwd, expandTilde(cafile, invocation.env.HOME))] : [], proxy };
}

/** A token of the project's or the caller's own beats the stored one, as it does in npm. */
function isOverridden(login: Login, stronger: Settings, env: Environment): boolean {
  const value = stronger.get(keyOf(login));
  return value !== undefined && value.replace(/\$\{([^}?]+)\??\}/g, (_, name: string) => env[name] ?? '') !== '';
}

/** One that was pasted into the file since, or that another program renewed there, is the newer. */
function isReplaced(login: Login, inFile: Settings, env: Environment, vault: OpenVault): boolean {
  const value = inFile.get(keyOf(login)) ?? '';
  return isOverridden(login, inFile, env) && !LEFT_PLACEHOLDER.test(value) && value !== vault.secretOf(login);
}

function serviceFor(run: Run, logins: Login[]): Service {
  const isPerson = isPersonsOwnCommand(run.request.call);
  const service = headerTokenService(run, {
    logins,
    classOf,
    // A key in `.npmrc` names no protocol.
    fits: (login, { host, protocol }) =>
      login.host === host && (protocol === 'https:' || login.protocol === 'http' || isPerson),
    secretIn: (login, secret) => (kindOf(login) === '_password' ? Buffer.from(secret, 'base64').toString() : secret),
  });
  return {
    ...service,
    async use(passage) {
      const use = await service.use(passage);
      if (!use || !run.request.administrative || passage.method !== 'DELETE') return use;
      // Logging out names the token in the path.
      const swap: Use['swap'] = async () => {
        const swapped = await use.swap();
        const [[secret, placeholder] = ['', '']] = swapped.hidden ?? [];
        return {
          ...swapped,
          path: passage.path.replace(`/token/${placeholder}`, () => `/token/${encodeURIComponent(secret)}`),
        };
      };
      return { ...use, swap };
    },
  };
}

/** Only npm's own variables change, so that what its scripts start keeps the caller's proxy. */
async function routing(run: Run, logins: Login[], project: Settings): Promise<Environment> {
  const own = setupOf(invocationOf(run.request));
  const service = { ...serviceFor(run, logins), setup: personsSetup({ ...run.request, tool: 'npm' }, own) };
  const proxy = await routeThroughBroker(run, service);
  const cafile = project.get('cafile') ?? own.authorities?.[0];
  const replaced = Object.keys(run.env).filter((name) => /^npm_config_(https.proxy|proxy|noproxy|cafile)$/i.test(name));
  return {
    ...Object.fromEntries(replaced.map((name) => [name, undefined])),
    npm_config_proxy: proxy,
    npm_config_https_proxy: proxy,
    // An empty one would not beat the person's.
    npm_config_noproxy: 'cmdwarden.invalid',
    ...withoutBypass(run.env, new Set(logins.flatMap(({ host }) => [`https://${host}`, `http://${host}`])), proxy),
    NODE_EXTRA_CA_CERTS: bundleWithBroker(run, [run.env.NODE_EXTRA_CA_CERTS]),
    ...(cafile && { npm_config_cafile: bundleWithBroker(run, [cafile]) }),
  };
}

function lend(run: Run, login: Login): string {
  const placeholder = run.request.call.agent.runs.lend(run, login);
  return kindOf(login) === '_password' ? Buffer.from(placeholder).toString('base64') : placeholder;
}

/** `npm logout` and `npm config` edit the file in which they find a token, so the placeholders go there. */
async function sealLogin(run: Run, file: string, logins: Login[], env: Environment): Promise<Seal> {
  const { paths, store } = run.request.call.agent;
  const around = { paths, env: run.env, held: [] };
  const listed = store.policy.pins.npm?.keepLogin ? [] : logins;
  const lent = listed.map((login) => ({ ...login, secret: lend(run, login) }));
  writeRaw(file, await npmFormat.put(file, readRaw(file), lent, around));
  return {
    env,
    finish(succeeded) {
      const left = settingsIn(readRaw(file));
      const dropped = succeeded ? logins.filter((login) => !left.has(keyOf(login))) : [];
      return collectLogins(run, npmStore, { dropped, env: { npm_config_userconfig: file } });
    },
  };
}

export const npm: ToolSupport = {
  setup: setupOf,

  async seal(run) {
    const { request, env } = run;
    const { agent, cwd } = request.call;
    if (request.inspection.class === 'local' || agent.store.obstacle) return {};
    const file = configFile(invocationOf(request));
    const project = projectSettings(cwd, env);
    const stronger = new Map([...project, ...settingsInEnvironment(env)].filter(([, value]) => !placeholderIn(value)));
    const { vault } = agent.store;
    const inFile = settingsIn(attempt(() => readRaw(file)));
    const logins = vault
      .logins()
      .filter((login) => login.tool === 'npm' && login.source === file)
      .filter((login) => !isOverridden(login, stronger, env) && !isReplaced(login, inFile, env, vault));
    const routed = logins.length > 0 ? await routing(run, logins, project) : {};
    if (request.administrative) return sealLogin(run, file, logins, routed);
    const tokens = logins.map((login) => [`npm_config_${keyOf(login)}`, lend(run, login)] as const);
    return { env: { ...routed, ...Object.fromEntries(tokens) } };
  },
};
