import { dirname, resolve } from 'node:path';
import type { Document, Node, Pair } from 'yaml';
import { readRaw } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { TOOL_HELPER } from '../harden/runtime';
import { shimFile } from '../platform/files';
import type { LoginWithSecret } from '../vault/types';
import { type FileFormat, fileStore, type Surroundings, type Taken, wholeFile } from './file-store';
import {
  defaultKubeconfig,
  type ExecPlugin,
  heldAs,
  type Kubeconfig,
  kubeconfigFiles,
  type KubeUser,
  openKubeconfig,
} from './kubeconfig';
import { isMap, isScalar } from './yaml';

/** With a certificate left in the entry, kubectl would not call the helper. */
const MOVED = ['token', 'exec', 'client-key', 'client-key-data', 'client-certificate', 'client-certificate-data'];
export const EXEC_VERSION = 'client.authentication.k8s.io/v1';

export const heldUser = ({ secret }: Pick<LoginWithSecret, 'secret'>): KubeUser => JSON.parse(secret) as KubeUser;

/** What a helper cannot stand in for. */
function obstacleIn(user: KubeUser): string | undefined {
  if (user.exec?.interactiveMode === 'Always') return 'plugin, which needs the terminal';
  return ['tokenFile', 'password', 'auth-provider'].find((field) => user[field]);
}

function movedFields(user: KubeUser): KubeUser {
  const fields = Object.entries(user).filter(([field, value]) => MOVED.includes(field) && value);
  return Object.fromEntries(fields.filter(([field]) => field !== 'exec' || !heldAs(user)));
}

function configFiles({ env, held }: Surroundings): string[] {
  return [defaultKubeconfig(env), ...kubeconfigFiles(env), ...held.flatMap(({ path }) => path ?? [])];
}

function keyFiles(path: string): string[] {
  const users = attempt(() => openKubeconfig(path, readRaw(path) ?? '').config.users) ?? [];
  return users.flatMap(({ user }) =>
    user?.['client-key'] && !obstacleIn(user) ? [resolve(dirname(path), user['client-key'])] : [],
  );
}

/** Replaces fields of one entry. Comments on the ones that go stay with the entry. */
function replaceFields(document: Document, index: number, removed: string[], added: KubeUser): void {
  const entry = document.getIn(['users', index, 'user']);
  if (!isMap(entry)) return document.setIn(['users', index, 'user'], document.createNode(added));
  const isRemoved = ({ key }: Pair): boolean => removed.includes(String(isScalar(key) ? key.value : key));
  const comments = entry.items
    .filter(isRemoved)
    .flatMap(({ key, value }) => [(key as Node).commentBefore, (value as Node | null)?.comment]);
  entry.commentBefore = [entry.commentBefore, ...comments].filter(Boolean).join('\n') || undefined;
  entry.items = entry.items.filter((pair) => !isRemoved(pair));
  for (const [field, value] of Object.entries(added)) entry.set(field, document.createNode(value));
}

function takeUsers(path: string, raw: string, { paths, held }: Surroundings): Taken {
  const file = openKubeconfig(path, raw);
  const logins: LoginWithSecret[] = [];
  const warnings: string[] = [];
  for (const [index, { name, user }] of (file.config.users ?? []).entries()) {
    const obstacle = user && obstacleIn(user);
    if (obstacle) warnings.push(`The Kubernetes user ${name} stays outside the vault, with its ${obstacle}.`);
    const fields = movedFields(user ?? {});
    if (!user || obstacle || Object.keys(fields).length === 0) continue;
    // While the entry names the helper, the vault's fields count as standing in it.
    const before = held.find((login) => login.account === heldAs(user)?.account && login.path === heldAs(user)?.path);
    const secret = JSON.stringify({ ...(before && heldUser(before)), ...fields });
    const account = String(name);
    logins.push({
      tool: 'kubectl',
      protocol: 'https',
      host: 'kubernetes',
      path,
      account,
      active: true,
      source: path,
      secret,
    });
    const exec: ExecPlugin = {
      apiVersion: EXEC_VERSION,
      command: shimFile(paths, TOOL_HELPER),
      args: ['kubectl', account, path],
      interactiveMode: 'Never',
      provideClusterInfo: true,
    };
    replaceFields(file.document, index, MOVED, { exec });
  }
  return { logins, rest: logins.length > 0 ? file.edited() : raw, warnings };
}

/** An entry is found by what it hands to the helper, so one that was renamed or copied gets its login too. */
export function putUsers(path: string, raw: string, held: LoginWithSecret[]): string {
  const file = openKubeconfig(path, raw);
  const entries = [...(file.config.users ?? []).entries()].filter(([, { user }]) => user && heldAs(user));
  for (const [index, { user }] of entries) {
    const named = heldAs(user ?? {});
    const login = held.find(({ account, path: source }) => account === named?.account && source === named.path);
    replaceFields(file.document, index, ['exec'], { ...(login && heldUser(login)), ...movedFields(user ?? {}) });
  }
  return entries.length > 0 ? file.edited() : raw;
}

const format: FileFormat = {
  files: (around) => configFiles(around).flatMap((path) => [path, ...keyFiles(path)]),

  take(path, raw, around) {
    if (configFiles(around).includes(path)) return takeUsers(path, raw, around);
    return wholeFile.take({ tool: 'kubectl', host: 'kubernetes', account: path, source: path }, raw);
  },

  put(path, raw, logins, around) {
    if (!configFiles(around).includes(path)) return wholeFile.put(raw, logins);
    if (raw !== undefined) return putUsers(path, raw, around.held);
    const users = logins.map((login) => ({ name: login.account, user: heldUser(login) }));
    return users.length > 0 ? `${JSON.stringify({ apiVersion: 'v1', kind: 'Config', users }, null, 2)}\n` : undefined;
  },
};

export const kubeStore = fileStore('kubectl', format);

/** A file's content for use from another folder: its paths are absolute, and key files from the vault are in it. */
export function selfContained(path: string, raw: string, held: LoginWithSecret[]): Kubeconfig {
  const { config } = openKubeconfig(path, raw);
  const entries = [
    ...(config.users ?? []).map(({ user }) => user),
    ...(config.clusters ?? []).map(({ cluster }) => cluster),
  ];
  for (const entry of entries as (Record<string, unknown> | null | undefined)[]) {
    for (const field of ['certificate-authority', 'client-certificate', 'client-key']) {
      if (typeof entry?.[field] !== 'string') continue;
      const file = resolve(dirname(path), entry[field]);
      const key = held.find((login) => login.source === file && !login.path)?.secret;
      entry[field] = key ? undefined : file;
      if (key) entry[`${field}-data`] = Buffer.from(key, 'latin1').toString('base64');
    }
  }
  return config;
}
