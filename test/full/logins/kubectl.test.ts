import { existsSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { beforeAll, expect, test } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { type World, type WorldLauncher, worlds } from '../../rig';
import { approved, expectRefusal, install, loginFindings, mock, scanned, type Seen } from './support';

const TOKEN = 'fake-staging-token-0001';
const POD = {
  kind: 'Pod',
  apiVersion: 'v1',
  metadata: { name: 'web', namespace: 'default' },
  spec: { containers: [{ name: 'web' }] },
};
const PODS = { name: 'pods', singularName: 'pod', namespaced: true, kind: 'Pod', verbs: ['get', 'list', 'delete'] };
const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;
let realKubectl: string;
let kubeconfig: string;
let cluster: Awaited<ReturnType<typeof mock>>;
let client: { key: string; cert: string };
let lastCaller: string | undefined;

function answer({ url, headers, incoming }: Seen) {
  lastCaller = (incoming.socket as TLSSocket).authorized ? 'certificate' : headers.authorization;
  const answers: Record<string, unknown> = {
    '/api': { versions: ['v1'] },
    '/apis': { groups: [] },
    '/api/v1': { groupVersion: 'v1', resources: [PODS] },
    '/api/v1/namespaces/default/pods': { kind: 'PodList', apiVersion: 'v1', items: [POD] },
    '/echo': { echo: headers.authorization },
  };
  return answers[url.split('?')[0]] ?? POD;
}

async function callerOf(command: string, launcher = harness) {
  lastCaller = undefined;
  await launcher.ok(command);
  return lastCaller;
}

beforeAll(async () => {
  world = await startWorld({ proxy: false });
  realKubectl = install(world, 'kubectl', 'aws');
  delete world.env.SSL_CERT_FILE;
  cluster = await mock(world, answer, {
    requestCert: true,
    rejectUnauthorized: false,
    ca: world.network.authority.pem,
  });
  client = world.network.authority.issue(['client']);
  world.write('.kube/client.key', client.key, 0o600);
  const minted =
    '{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential","status":{"token":"fake-minted-token"}}';
  world.write('.kube/plugin', `#!/bin/sh\necho called >> $HOME/calls\necho '${minted}'\n`, 0o755);
  world.write(
    '.aws/credentials',
    '[default]\naws_access_key_id = AKIAFAKEEKS\naws_secret_access_key = fake-eks-secret\n',
  );
  const context = (name: string) => `- name: ${name}\n  context: {cluster: main, user: ${name}}`;
  kubeconfig = `# my clusters
apiVersion: v1
kind: Config
current-context: staging
clusters:
- name: main
  cluster:
    server: ${cluster.url}
    tls-server-name: kubernetes
    certificate-authority: ${world.caFile}
contexts:
${['staging', 'production', 'plugin', 'eks'].map(context).join('\n')}
users:
- name: staging
  user:
    token: ${TOKEN} # from the wiki
- name: production
  user:
    client-certificate-data: ${Buffer.from(client.cert).toString('base64')}
    client-key: client.key
- name: plugin
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./plugin}
- name: eks
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: aws
      args: [eks, get-token, --cluster-name, main, --region, us-east-1]
`;
  world.write('.kube/config', kubeconfig, 0o600);
  await world.harden('aws kubectl');
  harness = await world.enroll(world.harness());
});

test('harden moves tokens and keys, keeps comments, and the real kubectl has to ask', async () => {
  expect(world.filesHolding(TOKEN)).toEqual([]);
  expect(existsSync(world.path('.kube/client.key'))).toBe(false);
  expect(world.read('.kube/config')).toMatch(/# my clusters[^]*# from the wiki/);
  expect(await loginFindings(world)).toEqual([]);
  const command = `${realKubectl} get --raw /echo`;
  expect((await approved(world, harness, command)).stdout).toContain(TOKEN);
  expect((await harness.sh(command)).stderr).toContain('CW_NO_GATE');
});

test('a sealed run uses a token, a client key or a plugin', async () => {
  expect(await callerOf('kubectl get pods')).toBe(`Bearer ${TOKEN}`);
  expect(await callerOf('kubectl --kubeconfig ~/.kube/config get pods --context production')).toBe('certificate');
  const both = 'kubectl get pods --context plugin & kubectl get pods --context plugin; wait';
  expect(await callerOf(both)).toBe('Bearer fake-minted-token');
  expect(world.read('calls')).toBe('called\n');
  expect(await harness.ok('kubectl get --raw /echo')).toContain('Bearer cwph');
});

test('a plugin can use a hardened aws without a card', async () => {
  const token = (await callerOf('kubectl get pods --context eks')) ?? '';
  expect(Buffer.from(token.split('.')[1], 'base64url').toString()).toContain('AKIAFAKEEKS');
});

test('kubectl exec streams through the broker', async () => {
  const sockets = new WebSocketServer({ noServer: true, handleProtocols: () => 'v5.channel.k8s.io' });
  cluster.server.on('upgrade', (incoming, socket: Duplex, head) =>
    sockets.handleUpgrade(incoming, socket, head, (stream) => {
      stream.send(Buffer.from(`\x01${incoming.headers.authorization === `Bearer ${TOKEN}`}`));
      stream.send(Buffer.from('\x03{"status":"Success"}'));
      stream.close(1000);
    }),
  );
  expect(await world.terminal.ok('kubectl exec web --kubeconfig ~/.kube/config -- date')).toBe('true');
});

test('an approved plugin can use the cluster, but neither read secrets nor delete', async () => {
  const setting = (name: string) => `$(sed -n 's/.*"${name}": "\\(.*\\)".*/\\1/p' \${KUBECONFIG%%:*})`;
  const curl = `curl -s --noproxy '' -x ${setting('proxy-url')} --cacert ${setting('certificate-authority')}`;
  const calls = [
    `${cluster.url}/api/v1/namespaces/default/pods`,
    `${cluster.url}/api/v1/secrets`,
    `-XDELETE ${cluster.url}/api/v1/x`,
  ];
  world.write('../bin/kubectl-probe', `#!/bin/sh\n${calls.map((call) => `${curl} ${call}; echo`).join('\n')}\n`, 0o755);
  const answers = (await approved(world, harness, 'kubectl probe')).stdout.trim().split(/\n+/);
  expect(answers.map((text) => /PodList|CW_SCOPE/.exec(text)?.[0])).toEqual(['PodList', 'CW_SCOPE', 'CW_SCOPE']);
});

test('a rule can name a context', async () => {
  await world.terminal.ok('cw policy ask kubectl --context production');
  expectRefusal(await harness.sh('kubectl get pods --context production'), 'CW_NO_GATE');
  expect(await callerOf('kubectl get pods --context staging')).toBe(`Bearer ${TOKEN}`);
});

test('a server that the person has not used gets nothing, by flag or by config', async () => {
  const other = await mock(world, answer, {});
  expectRefusal(await harness.sh(`kubectl get pods -s ${other.url} --insecure-skip-tls-verify`), 'CW_HOST');
  world.write('copy', world.read('.kube/config').replace(cluster.url, other.url));
  expectRefusal(await harness.sh('kubectl get pods --kubeconfig copy'), 'CW_HOST');
  expect(other.seen).toEqual([]);
});

test('only an approved reveal prints the token', async () => {
  const { stdout } = await approved(world, harness, 'kubectl config view --flatten');
  expect(stdout).toContain(TOKEN);
  expect(stdout).toContain(Buffer.from(client.key).toString('base64'));
});

test('unharden gives the files back, with a token that was set since', async () => {
  await world.terminal.ok('cw unharden kubectl');
  expect(world.read('.kube/config')).toBe(kubeconfig);
  expect(world.read('.kube/client.key')).toBe(client.key);

  await world.terminal.ok('cw harden kubectl && kubectl config set-credentials staging --token fake-second-token');
  expect(world.filesHolding('fake-second-token')).toEqual([]);
  expect(await callerOf('kubectl get pods')).toBe('Bearer fake-second-token');
  await world.terminal.ok('cw unharden kubectl');
  expect(world.read('.kube/config')).not.toContain('cmdwarden');
  expect(await callerOf(`${realKubectl} get pods`)).toBe('Bearer fake-second-token');
});

test('doctor and scan do not promise to move a password', async () => {
  world.write('.kube/config', 'users:\n- name: old\n  user:\n    username: a\n    password: s3cr3t-Pa55word\n');
  await world.terminal.ok('cw harden kubectl');
  expect(await loginFindings(world)).toMatchObject([
    { status: 'warning', message: expect.stringContaining('user old stays outside') },
  ]);
  expect(await scanned(world)).toEqual([expect.stringContaining('cw save')]);
});

test('a broken kubeconfig stops harden, by file and line, before any change', async () => {
  world.write('.kube/config', `users:\n- name: a\n  user: {token: ${TOKEN}\n`);
  const before = world.snapshot(['.cmdwarden']);
  const outcome = await world.terminal.sh('cw harden kubectl');
  expectRefusal(outcome, 'CW_CONFIG');
  expect(outcome.stderr).toMatch(/\.kube\/config is not a kubeconfig \(line \d\)/);
  expect(outcome.stderr).not.toContain(TOKEN);
  expect(world.snapshot(['.cmdwarden'])).toEqual(before);
});
