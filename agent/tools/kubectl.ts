import { delimiter, join } from 'node:path';
import { classOfMethod } from '../../src/classify/classes';
import { readRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { imagePath } from '../../src/harden/pin';
import { writeJson } from '../../src/home/files';
import { EXEC_VERSION, kubeStore, putUsers, selfContained } from '../../src/logins/kube-store';
import { heldAs, type KubeCluster, kubeconfigFiles } from '../../src/logins/kubeconfig';
import { vaultLogins } from '../../src/logins/login-list';
import { platform } from '../../src/platform';
import type { Login } from '../../src/vault/types';
import type { Call } from '../call';
import type { Request } from '../pipeline';
import type { Run } from '../runs/runs';
import { collectLogins } from './collect';
import { flagsOf, withFlags } from './flags';
import { contextOf, type KubeContext, kubeSetup, setupWith, soleContextOf } from './kube-context';
import { type KubeCredential, kubeCredential } from './kube-credential';
import { approveRelease, guardedEnvironment } from './release';
import { routeThroughBroker } from './routing';
import { folderFor } from './run-folder';
import type { Passage, Service, Use } from './service';
import { invocationOf, personsSetup, rememberedSetup, type Setup, strangePlace } from './setup';
import type { Seal, ToolSupport } from './support';

const printsConfig = ({ inspection }: Request): boolean =>
  inspection.class === 'reveal' && inspection.command[0] === 'config';
const filesOf = ({ request, env }: Run): string[] =>
  kubeconfigFiles(env, request.call.cwd, flagsOf(request)('kubeconfig'));

const contexts = new WeakMap<Request, KubeContext | undefined>();

/** Read once, so that a run is sealed for the same server that its request was checked for. */
function contextFor(request: Request): KubeContext | undefined {
  if (!contexts.has(request)) contexts.set(request, contextOf(invocationOf(request)));
  return contexts.get(request);
}

const setupFor = (request: Request): Setup => setupWith([contextFor(request) ?? []].flat(), invocationOf(request).env);

function isPinnedKubectl({ run, pid, byTool }: Passage): boolean {
  const pinned = run.request.call.agent.store.policy.pins.kubectl?.path;
  return byTool && pinned !== undefined && platform.image(pid).executable === imagePath(pinned);
}

function loginFor({ agent }: Call, named: ReturnType<typeof heldAs>): Login {
  const login = agent.store.vault
    .logins()
    .find(({ tool, account, path }) => tool === 'kubectl' && account === named?.account && path && path === named.path);
  if (login) return login;
  throw new CwError('CW_EXPIRED', `the vault has no Kubernetes user ${named?.account}`);
}

function classOf(passage: Passage): Use['class'] {
  const { method, path, headers, byTool, run } = passage;
  const [address = '', query = ''] = path.split('?');
  const route = attempt(() => decodeURIComponent(address)) ?? address;
  const { command, flags } = run.request.inspection;
  if (byTool && command[0] === 'port-forward' && route.endsWith('/portforward')) return 'read';
  if (headers.upgrade || /\/(pods|nodes)\/[^/]+\/(exec|attach|portforward)\/?$/.test(route)) return 'write';
  if (method === 'POST' && /\/serviceaccounts\/[^/]+\/token\/?$/.test(route)) return 'reveal';
  // kubectl fetches a whole secret even to print its name, so for kubectl the command line decides.
  if (method === 'GET' && /\/secrets(\/|$)/.test(route) && !isPinnedKubectl(passage)) return 'reveal';
  const isDryRun = byTool && new URLSearchParams(query).get('dryRun') === 'All' && !route.includes('/proxy');
  if (isDryRun || (method === 'POST' && /^\/apis\/auth\w+\.k8s\.io\/\w+\/\w+reviews$/.test(route))) return 'read';
  return byTool && method === 'DELETE' && flags.includes('rm') ? 'write' : classOfMethod(method);
}

function serviceFor(run: Run, { user, cluster, origin, ca }: KubeContext): Service {
  const { call, inspection } = run.request;
  const login = loginFor(call, heldAs(user));
  const { variables } = personsSetup(run.request, setupFor(run.request));
  const credential = (): Promise<KubeCredential> => kubeCredential(call, login, { variables, cluster });
  return {
    opens: (other) => other.origin === origin.origin,
    // With a client certificate, the connection is the credential. So every request counts as a use.
    use: (passage) =>
      passage.origin.origin !== origin.origin
        ? undefined
        : {
            class: classOf(passage),
            async swap() {
              const { token } = await credential();
              const hidden: [string, string][] =
                token && inspection.class !== 'reveal' ? [[token, run.placeholder]] : [];
              return { headers: { authorization: token && `Bearer ${token}` }, hidden };
            },
          },
    async connection() {
      const { clientCertificateData: cert, clientKeyData: key } = await credential();
      const name = cluster['tls-server-name'];
      const tls = {
        ca,
        cert,
        key,
        rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
        ...(name && { servername: name }),
      };
      return { tls, proxy: cluster['proxy-url'] };
    },
  };
}

/** A kubeconfig that goes before the person's, and leads the command's context to the broker. */
async function sealContext(run: Run, chosen: KubeContext): Promise<Seal> {
  const { name, context, user, cluster } = chosen;
  const proxy = await routeThroughBroker(run, serviceFor(run, chosen));
  // A plugin may ask the person to sign in, and the shim shows nothing while kubectl runs.
  await run.service?.connection?.(chosen.origin);
  const authority = run.request.call.agent.broker.authority.file;
  const sealed: KubeCluster = { server: cluster.server, 'proxy-url': proxy, 'certificate-authority': authority };
  const privateFolder = folderFor(run);
  const file = join(privateFolder, 'config');
  writeJson(file, {
    apiVersion: 'v1',
    kind: 'Config',
    ...(name && { 'current-context': name, contexts: [{ name, context }] }),
    clusters: [{ name: context.cluster, cluster: sealed }],
    users: [{ name: context.user, user: { ...user, exec: undefined, token: run.placeholder } }],
  });
  const argv = withFlags(run.request, { kubeconfig: file, 'certificate-authority': authority, 'tls-server-name': '' });
  return { env: { KUBECONFIG: [file, ...filesOf(run)].join(delimiter) }, argv, privateFolder };
}

/** Copies of the person's files as they would be without CmdWarden. */
function sealPrinting(run: Run): Seal {
  // It could name any file of the person's, and would get a copy.
  if (run.request.call.account) return {};
  const held = vaultLogins(run.request.call.agent.store.vault, 'kubectl');
  const privateFolder = folderFor(run);
  const copies = filesOf(run).map((path, index) => {
    const copy = join(privateFolder, `config-${index}`);
    writeJson(copy, selfContained(path, putUsers(path, readRaw(path) ?? '', held), held));
    return copy;
  });
  const KUBECONFIG = copies.join(delimiter);
  const argv = withFlags(run.request, { kubeconfig: KUBECONFIG });
  return { base: guardedEnvironment(run, /^$/), env: { KUBECONFIG }, argv, privateFolder, supervise: true };
}

export const kubectl: ToolSupport = {
  setup: kubeSetup,
  getsValue: printsConfig,

  doubt(request) {
    if (request.inspection.class === 'local' || request.inspection.command[0] === 'config') return undefined;
    const [server] = strangePlace(request, setupFor(request))?.split(' ') ?? [];
    const fix =
      'The person approves this command, or uses that context once from their own terminal. Do not work around the gate.';
    const message = `the person has not used this Kubernetes user on ${server} with these TLS and proxy settings`;
    return server ? new CwError('CW_HOST', message, fix) : undefined;
  },

  async seal(run) {
    const { request } = run;
    if (request.inspection.class === 'local') return {};
    if (printsConfig(request)) return sealPrinting(run);
    if (request.administrative) {
      return { finish: () => collectLogins(run, kubeStore, { env: { KUBECONFIG: filesOf(run).join(delimiter) } }) };
    }
    const context = contextFor(request);
    return context ? sealContext(run, context) : {};
  },

  /** A sealed kubectl never calls it. helm, k9s and client libraries do. */
  async helper(call, [account = '', path]) {
    const login = loginFor(call, { account, path });
    const info = attempt(() => JSON.parse(call.env.KUBERNETES_EXEC_INFO ?? '') as { spec: { cluster?: KubeCluster } });
    const cluster = info?.spec?.cluster;
    const invocation = { tool: 'kubectl', args: [], cwd: call.cwd, env: { ...call.env, KUBECONFIG: path } };
    await approveRelease(call, 'kubectl', account, {
      host: attempt(() => new URL(cluster?.server ?? '').host),
      context: soleContextOf(invocation, account),
    });
    const { variables } = rememberedSetup(call.agent.store.vault, 'kubectl');
    const status = await kubeCredential(call, login, { variables, cluster });
    return { output: `${JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status })}\n` };
  },
};
