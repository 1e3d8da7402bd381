import { dirname, resolve } from 'node:path';
import type { Environment, Invocation } from '../../src/classify/types';
import { sha256 } from '../../src/common/hash';
import { readRaw } from '../../src/common/user-files';
import { attempt } from '../../src/diagnostics/error';
import { pinStamp } from '../../src/harden/pin';
import {
  heldAs,
  type KubeCluster,
  type Kubeconfig,
  kubeconfigFiles,
  type KubeUser,
  openKubeconfig,
} from '../../src/logins/kubeconfig';
import { flagsOf } from './flags';
import type { Setup } from './setup';

/** A context as a command uses it, after its flags. */
export interface KubeContext {
  name: string;
  context: { cluster: string; user: string };
  user: KubeUser;
  cluster: KubeCluster;
  origin: URL;
  /** The cluster's CA, as PEM. */
  ca?: string;
}

const MAX_CACHED = 16;
const cache = new Map<string, { stamp?: string; config: Kubeconfig }>();

/** A file that cannot be read is kubectl's to complain about. */
function configAt(path: string): Kubeconfig {
  const stamp = pinStamp(path);
  const known = cache.get(path);
  if (known && known.stamp === stamp) return known.config;
  const config = attempt(() => openKubeconfig(path, readRaw(path) ?? '').config) ?? {};
  if (cache.size >= MAX_CACHED) cache.clear();
  // Only what leads to the vault is kept, since any other user's entry holds its token.
  const users = config.users?.map(({ name, user }) => ({ name, user: user && heldAs(user) ? user : {} }));
  cache.set(path, { stamp, config: { ...config, users } });
  return { ...config, users };
}

function filesOf(invocation: Invocation): { path: string; config: Kubeconfig }[] {
  const paths = kubeconfigFiles(invocation.env, invocation.cwd, flagsOf(invocation)('kubeconfig'));
  return paths.map((path) => ({ path, config: configAt(path) }));
}

/** Undefined unless its user is one of the vault's, and its server one that kubectl would send a credential to. */
export function contextOf(invocation: Invocation, chosen?: string): KubeContext | undefined {
  const flag = flagsOf(invocation);
  const files = filesOf(invocation);
  const all = <T>(pick: (config: Kubeconfig) => T[] | null | undefined): (T & { folder: string })[] =>
    files.flatMap(({ path, config }) => (pick(config) ?? []).map((entry) => ({ ...entry, folder: dirname(path) })));
  const name = chosen ?? flag('context') ?? files.map(({ config }) => config['current-context']).find(Boolean) ?? '';
  const named = all(({ contexts }) => contexts).find((entry) => entry.name === name)?.context;
  const context = {
    ...named,
    cluster: flag('cluster') ?? named?.cluster ?? '',
    user: flag('user') ?? named?.user ?? '',
  };
  const user = all(({ users }) => users).find((entry) => entry.name === context.user)?.user;
  const entry = all(({ clusters }) => clusters).find((each) => each.name === context.cluster);
  const cluster: KubeCluster = {
    ...entry?.cluster,
    server: flag('server') ?? entry?.cluster?.server,
    'tls-server-name': flag('tls-server-name') ?? entry?.cluster?.['tls-server-name'],
    'insecure-skip-tls-verify':
      flag('insecure-skip-tls-verify') !== undefined || entry?.cluster?.['insecure-skip-tls-verify'],
  };
  const origin = attempt(() => new URL(cluster.server?.replace(/^(?!\w+:\/\/)/, 'https://') ?? ''));
  if (!user || !heldAs(user) || origin?.protocol !== 'https:' || flag('token')) return undefined;
  const [given, file, data] = [
    flag('certificate-authority'),
    cluster['certificate-authority'],
    cluster['certificate-authority-data'],
  ];
  const path = given ? resolve(invocation.cwd, given) : !data && file && resolve(entry?.folder ?? '/', file);
  const ca = path ? attempt(() => readRaw(path)) : data ? Buffer.from(data, 'base64').toString() : undefined;
  return { name, context, user, cluster, origin, ca };
}

/** A user, a server and whom kubectl trusts on the way to it. */
function placeOf({ user, cluster, origin, ca }: KubeContext): string {
  const way = [
    heldAs(user),
    ca,
    cluster['tls-server-name'],
    cluster['proxy-url'],
    Boolean(cluster['insecure-skip-tls-verify']),
  ];
  return `${origin.origin} ${sha256(JSON.stringify(way)).slice(0, 32)}`;
}

/** Without arguments, as at harden, it lists every context. Otherwise only the command's. */
export function kubeSetup(invocation: Invocation): Setup {
  const every = (): string[] =>
    filesOf(invocation).flatMap(({ config }) => config.contexts?.map(({ name }) => name) ?? []);
  const contexts = (invocation.args.length === 0 ? every() : [undefined]).flatMap(
    (name) => contextOf(invocation, name) ?? [],
  );
  return setupWith(contexts, invocation.env);
}

export function setupWith(contexts: KubeContext[], env: Environment): Setup {
  const variables = Object.entries(env).filter(([name]) =>
    /^(AWS|AZURE|AAD|CLOUDSDK|GOOGLE)_(?!.*(KEY|SECRET|TOKEN|PASSWORD))/.test(name),
  );
  return { places: contexts.map(placeOf), variables: Object.fromEntries(variables) };
}

/** A plugin is not told its context. That is certain only where one context has the user. */
export function soleContextOf(invocation: Invocation, user: string): string | undefined {
  const contexts = filesOf(invocation).flatMap(({ config }) => config.contexts ?? []);
  const [first, second] = contexts.filter(({ context }) => context?.user === user);
  return second ? undefined : first?.name;
}
