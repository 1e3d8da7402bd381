import { delimiter, join, resolve } from 'node:path';
import type { Document } from 'yaml';
import type { Environment } from '../classify/types';
import { breakOf, fromRaw, toRaw, userHome } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import { TOOL_HELPER } from '../harden/runtime';
import { files } from '../platform/files';
import { isMap, parseDocument } from './yaml';

export interface ExecPlugin {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface KubeUser {
  token?: string;
  exec?: ExecPlugin | null;
  'client-key'?: string;
  'client-key-data'?: string;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  [other: string]: unknown;
}

export interface KubeCluster {
  server?: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
}

export interface Kubeconfig {
  'current-context'?: string;
  users?: { name: string; user?: KubeUser | null }[] | null;
  clusters?: { name: string; cluster?: KubeCluster | null }[] | null;
  contexts?: { name: string; context?: { cluster?: string; user?: string } | null }[] | null;
}

export const defaultKubeconfig = (env: Environment): string => join(userHome(env), '.kube/config');

export function kubeconfigFiles(env: Environment, cwd = userHome(env), flag?: string): string[] {
  const named = flag ? [flag] : (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return named.length > 0 ? named.map((file) => resolve(cwd, file)) : [defaultKubeconfig(env)];
}

/** The user's name and file that an entry hands to CmdWarden's helper, if it names that. */
export function heldAs({ exec }: KubeUser): { account?: string; path?: string } | undefined {
  return exec?.command?.endsWith(files.executable(TOOL_HELPER))
    ? { account: exec.args?.[1], path: exec.args?.[2] }
    : undefined;
}

export function openKubeconfig(
  path: string,
  raw: string,
): { document: Document; config: Kubeconfig; edited(): string } {
  const text = fromRaw(raw);
  const document: Document = parseDocument(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  const [error] = document.errors;
  const config = error ? {} : ((document.toJS() ?? {}) as Kubeconfig);
  const isList = (list: unknown): boolean => !list || (Array.isArray(list) && list.every(Boolean));
  const isWhole =
    (isMap(document.contents) || !document.toJS()) && [config.users, config.clusters, config.contexts].every(isList);
  // The parser's own message quotes the line, which may hold a token.
  if (error || !isWhole)
    throw new CwError(
      'CW_CONFIG',
      `${path} is not a kubeconfig${error?.linePos ? ` (line ${error.linePos[0].line})` : ''}`,
    );
  const edited = (): string => {
    const body = /^\uFEFF?\s*\{/.test(text)
      ? `${JSON.stringify(document.toJS(), null, 2)}\n`
      : document.toString({ lineWidth: 0, indentSeq: !/^- /m.test(text) });
    return toRaw((text.startsWith('\uFEFF') ? '\uFEFF' : '') + body.replaceAll('\n', breakOf(raw)));
  };
  return { document, config, edited };
}
