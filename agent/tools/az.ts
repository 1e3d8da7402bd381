// az reads its tokens from files, so each run gets a config folder of its own, in memory.
import { cpSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Invocation } from '../../src/classify/types';
import { readRaw, writeRaw } from '../../src/common/user-files';
import { attempt } from '../../src/diagnostics/error';
import { azFolder, azLogin, type Entries, formatEntries, parseEntries, SECRET_FILES } from '../../src/logins/az-store';
import { vaultLogins } from '../../src/logins/login-list';
import type { OpenVault } from '../../src/vault/types';
import { isPersonsOwnCommand, type Request } from '../pipeline';
import type { Run } from '../runs/runs';
import { azService } from './az-service';
import { mergeEntries, Tokens } from './az-tokens';
import { guardedEnvironment } from './release';
import { bundleWithBroker, proxyVariables, routeThroughBroker, trustedBy } from './routing';
import { folderFor } from './run-folder';
import { invocationOf, personsSetup, rememberedSetup, rememberSetup, type Setup } from './setup';
import type { Seal, ToolSupport } from './support';
import { oneAtATime } from './turns';

const OWN_VARIABLES = /^AZURE_(CORE_|DEFAULTS_|STORAGE_|EXTENSION_USE_DYNAMIC_INSTALL$)/;

const isSecretFile = (name: string): boolean => SECRET_FILES.some((file) => name.startsWith(file));
const heldEntries = (vault: OpenVault, source: string): Entries =>
  parseEntries(vaultLogins(vault, 'az').find((login) => login.source === source)?.secret) ?? new Map<string, never>();

function getsValue({ inspection: { class: commandClass, command } }: Request): boolean {
  return commandClass === 'reveal' && command.at(-1) === 'get-access-token';
}

/** Clouds are learnt at harden, and when the person registers one or logs in: without arguments, that is. */
function setupOf({ env, cwd, args }: Invocation): Setup {
  const clouds = args.length === 0 ? attempt(() => readRaw(join(azFolder(env, cwd), 'clouds.config'))) : undefined;
  const urls = [...(clouds ?? '').matchAll(/^endpoint_\w+\s*=\s*(\S+)/gm)].map(([, url = '']) => url);
  const bundle = env.REQUESTS_CA_BUNDLE ?? env.CURL_CA_BUNDLE;
  return {
    places: urls.flatMap((url) => attempt(() => new URL(url).origin) ?? []),
    authorities: bundle ? [resolve(cwd, bundle)] : [],
  };
}

async function routing(run: Run, tokens: Tokens, own: Setup): Promise<Seal['env']> {
  const { call, inspection } = run.request;
  const setup = personsSetup(run.request, own);
  const { host } = await inspection.target();
  const named = host ? { host, isAllowed: run.carded || isPersonsOwnCommand(call) } : undefined;
  const proxy = await routeThroughBroker(run, azService(tokens, { clouds: setup.places ?? [], named }, setup));
  return {
    ...proxyVariables(proxy),
    NO_PROXY: '169.254.169.254',
    REQUESTS_CA_BUNDLE: bundleWithBroker(run, trustedBy(own.authorities?.[0])),
  };
}

/** Keeps the tokens that the run renewed, and gives the person's folder the other files that it made. */
function keep(run: Run, folder: string, source: string, before: Map<string, Entries>, tokens: Tokens): void {
  const { call, administrative } = run.request;
  const { vault } = call.agent.store;
  const logsIn = Boolean(administrative) || getsValue(run.request);
  for (const [name, had] of before) {
    const [path, raw] = [join(source, name), readRaw(join(folder, name))];
    const left = raw === undefined && !administrative ? undefined : parseEntries(raw);
    const now = heldEntries(vault, path);
    const merged = left ? mergeEntries(had, tokens.opened(had, left, logsIn), now, Boolean(administrative)) : now;
    if (isDeepStrictEqual(merged, now)) continue;
    const others = vaultLogins(vault, 'az').filter((login) => login.source !== path);
    vault.replaceLogins('az', [
      ...others,
      ...(merged.size > 0 ? [{ ...azLogin(path), secret: formatEntries(path, merged) }] : []),
    ]);
  }
  const made = readdirSync(folder).filter(
    (name) => !isSecretFile(name) && !lstatSync(join(folder, name)).isSymbolicLink(),
  );
  for (const name of made) attempt(() => cpSync(join(folder, name), join(source, name), { recursive: true }));
  if (administrative && isPersonsOwnCommand(call))
    rememberSetup(vault, 'az', setupOf({ ...invocationOf(run.request), args: [] }));
}

export const az: ToolSupport = {
  setup: setupOf,
  getsValue,

  async seal(run) {
    const { request } = run;
    const { call, inspection, administrative } = request;
    const { store } = call.agent;
    if (inspection.class === 'local' || store.policy.pins.az?.keepLogin) return {};
    const source = azFolder(run.env, call.cwd);
    const before = new Map(SECRET_FILES.map((name) => [name, heldEntries(store.vault, join(source, name))]));
    // A folder that the vault knows nothing of keeps its own logins.
    if (!administrative && [...before.values()].every(({ size }) => size === 0)) return {};

    const privateFolder = folderFor(run);
    mkdirSync(source, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(source))
      if (!isSecretFile(name)) symlinkSync(join(source, name), join(privateFolder, name));
    const tokens = new Tokens();
    const reveals = getsValue(request);
    for (const [name, entries] of before) {
      if (entries.size > 0)
        writeRaw(join(privateFolder, name), formatEntries(name, reveals ? entries : tokens.sealed(entries)));
    }
    const own = setupOf(invocationOf(request));
    const guarded = reveals ? guardedEnvironment(run, OWN_VARIABLES) : undefined;
    const base = guarded && { ...guarded, REQUESTS_CA_BUNDLE: rememberedSetup(store.vault, 'az').authorities?.[0] };
    // A new login talks to hosts that nobody knows yet, so it is not routed. The older ones stay placeholders.
    const routed = reveals || administrative ? {} : await routing(run, tokens, own);
    const finish = (): Promise<void> => oneAtATime(() => keep(run, privateFolder, source, before, tokens));
    return { base, env: { ...routed, AZURE_CONFIG_DIR: privateFolder }, privateFolder, finish };
  },
};
