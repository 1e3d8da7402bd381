import { basename, delimiter, dirname, resolve } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { readRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { findProgram } from '../../src/inject/command';
import { EXEC_VERSION, heldUser } from '../../src/logins/kube-store';
import type { ExecPlugin } from '../../src/logins/kubeconfig';
import type { Login, OpenVault } from '../../src/vault/types';
import type { Call } from '../call';
import { runErrand } from './errand';

/** The `status` of an ExecCredential. */
export interface KubeCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** What a plugin is started with, beside the person's environment. */
export interface PluginInput {
  variables?: Environment;
  cluster?: object;
}

const RENEW_BEFORE_MS = 60_000;
/** For a plugin that names no end. */
const DEFAULT_LIFE_MS = 60_000;

const minted = new WeakMap<OpenVault, Map<string, { until: number; credential: Promise<KubeCredential> }>>();

async function runPlugin(
  call: Call,
  login: Login,
  plugin: ExecPlugin,
  { variables, cluster }: PluginInput,
): Promise<KubeCredential> {
  const { command = '', apiVersion = EXEC_VERSION } = plugin;
  const spec = { interactive: false, ...(plugin.provideClusterInfo && { cluster }) };
  const env = {
    ...call.agent.desktop.env,
    ...variables,
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
  };
  // A plugin that calls a hardened tool needs its shim, even if the person's PATH is from before harden.
  const PATH = [call.agent.paths.bin, call.agent.desktop.env.PATH].join(delimiter);
  const named = basename(command) === command ? command : resolve(dirname(login.source), command);
  // Node alone would not find a batch file.
  const program = attempt(() => findProgram(named, { cwd: '/', path: PATH })) ?? named;
  const onMessage = (notice: string): void => call.emit({ notice });
  const { output, failure } = await runErrand(program, plugin.args ?? [], { env: { ...env, PATH }, onMessage });
  const status = attempt(() => (JSON.parse(output) as { status: KubeCredential }).status);
  if (!failure && (status?.token ?? status?.clientKeyData)) return status;
  const cause = failure?.split('\n').at(-1) ?? 'it printed no credential';
  throw new CwError('CW_EXPIRED', `the plugin ${command} of the Kubernetes user ${login.account} failed: ${cause}`);
}

/** Runs that want it at the same time share one call of the plugin. */
function fromPlugin(call: Call, login: Login, plugin: ExecPlugin, input: PluginInput): Promise<KubeCredential> {
  const { vault } = call.agent.store;
  const known = minted.get(vault) ?? new Map<string, { until: number; credential: Promise<KubeCredential> }>();
  minted.set(vault, known);
  const key = JSON.stringify([login, plugin, input.variables, plugin.provideClusterInfo && input.cluster]);
  let entry = known.get(key);
  if (!entry || entry.until < Date.now()) {
    const made = (entry = { until: Infinity, credential: runPlugin(call, login, plugin, input) });
    known.set(key, made);
    made.credential.then(
      ({ expirationTimestamp: end }) =>
        (made.until = end ? Date.parse(end) - RENEW_BEFORE_MS || 0 : Date.now() + DEFAULT_LIFE_MS),
      () => (made.until = 0),
    );
  }
  return entry.credential;
}

export async function kubeCredential(call: Call, login: Login, input: PluginInput): Promise<KubeCredential> {
  const { vault } = call.agent.store;
  const user = heldUser({ secret: vault.secretOf(login) });
  const pem = (data?: string, file?: string): string | undefined => {
    if (data || !file) return data && Buffer.from(data, 'base64').toString();
    const path = resolve(dirname(login.source), file);
    const held = vault.logins().find(({ tool, source }) => tool === 'kubectl' && source === path);
    // A program such as minikube may have written a new key, to go with its new certificate.
    return readRaw(path) ?? (held && vault.secretOf(held));
  };
  const clientKeyData = pem(user['client-key-data'], user['client-key']);
  if (user.exec && !user.token && !clientKeyData) return fromPlugin(call, login, user.exec, input);
  return {
    token: user.token,
    clientKeyData,
    clientCertificateData: pem(user['client-certificate-data'], user['client-certificate']),
  };
}
