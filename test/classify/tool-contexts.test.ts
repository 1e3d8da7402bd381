import { createHash } from 'node:crypto';
import { afterAll, expect, test } from '@jest/globals';
import { canonicalCommand } from '../../src/classify/packs';
import { decide } from '../../src/policy/decide';
import { emptyPolicy } from '../../src/policy/defaults';
import { Folder } from './support';

const folder = new Folder();
afterAll(() => folder.remove());

const subscriptions = [
  { id: '1111', name: 'Dev', isDefault: true },
  { id: '2222', name: 'Prod' },
];
folder.write('.azure/azureProfile.json', `\uFEFF${JSON.stringify({ subscriptions })}`);
folder.write('.docker/config.json', '{"currentContext": "desktop"}');
folder.write(
  '.npmrc',
  '; mine\r\nregistry=https://Mirror.example.com/npm/\r\n@acme:registry = https://acme.example.com\r\n',
);
folder.write('work/package.json', '{"name": "widgets", "publishConfig": {"registry": "https://out.example.com"}}');
folder.write(
  '.kube/config',
  `current-context: staging
contexts: [{name: staging, context: {cluster: s}}, {name: prod, context: {cluster: p}}]
clusters: [{name: s, cluster: {server: 'https://s.example.com:6443'}}, {name: p, cluster: {server: 'https://p.example.com'}}]`,
);
const first = folder.write('first.yml', 'current-context: prod\n');

test.each([
  ['aws s3 ls', {}, { profile: 'default' }],
  ['aws s3 ls', { AWS_PROFILE: 'dev' }, { profile: 'dev' }],
  [
    'aws s3 --prof=prod ls --endpoint-url http://localhost:4566',
    { AWS_PROFILE: 'dev' },
    { profile: 'prod', host: 'localhost:4566' },
  ],
  ['az group list', {}, { profile: 'Dev' }],
  ['az group list --subs 2222', {}, { profile: 'Prod' }],
  ['az group list --subscription prod', {}, { profile: 'Prod' }],
  ['az vm stop --ids /subscriptions/2222/x', {}, { profile: 'Prod' }],
  ['az vm stop --ids /subscriptions/2222/x /subscriptions/1111/y', {}, { profile: '*' }],
  ['az vm stop --ids @-', {}, { profile: '*' }],
  [
    'az rest -u https://management.azure.com/subscriptions/2222/x',
    {},
    { profile: 'Prod', host: 'management.azure.com' },
  ],
  ['kubectl get pods', {}, { context: 'staging', host: 's.example.com:6443' }],
  ['kubectl get pods --context=prod', {}, { context: 'prod', host: 'p.example.com' }],
  [
    'kubectl get pods',
    { KUBECONFIG: `${first}:${folder.home}/.kube/config` },
    { context: 'prod', host: 'p.example.com' },
  ],
  [`kubectl --kubeconfig ${first} get pods`, {}, { context: 'prod' }],
  ['kubectl get pods --cluster p', {}, { context: '*', host: 'p.example.com' }],
  ['docker push alpine', {}, { context: 'desktop', host: 'docker.io', repo: 'library/alpine' }],
  [
    'docker -c prod push localhost:5000/a/b:1',
    { DOCKER_CONTEXT: 'x' },
    { context: 'prod', host: 'localhost:5000', repo: 'a/b' },
  ],
  ['docker build --push -t a.example/x -t b.example/x .', { DOCKER_CONTEXT: 'x' }, { context: 'x' }],
  ['docker login https://R.example.com', { DOCKER_HOST: 'tcp://a:1' }, { context: 'default', host: 'r.example.com' }],
  ['npm view a', {}, { host: 'mirror.example.com' }],
  ['npm view a', { NPM_CONFIG_REGISTRY: 'https://env.example.com' }, { host: 'env.example.com' }],
  ['npm view @acme/a --reg https://flag.example.com', {}, { host: 'acme.example.com' }],
  ['npm install @acme/a b', {}, {}],
  ['npm publish', {}, { host: 'out.example.com' }],
  ['npm publish other.tgz', {}, {}],
  ['ssh me@Prod.example.com ls', {}, { host: 'prod.example.com' }],
  ['ssh ssh://me@prod:2222', {}, { host: 'prod:2222' }],
  ['ssh staging -p 22 -o "hostname prod"', {}, { host: 'prod' }],
  ['scp -P 2222 ./a:b me@prod:/srv', {}, { host: 'prod:2222' }],
  ['sftp me@prod:/srv', {}, { host: 'prod' }],
])('%s with %j acts on %j', async (line, env, target) => {
  expect(await folder.targetOf(line, env)).toEqual(target);
});

test.each([
  ['aws secretsmanager create-secret --name n --secret-string hunter2', ['hunter2']],
  ['aws ssm put-parameter --name n --value=hunter2', ['hunter2']],
  ['aws configure set aws_secret_access_key hunter2', ['hunter2']],
  ['az login -u app -p hunter2', ['hunter2']],
  ['az webapp config appsettings set --settings A=1 B=2', ['A=1', 'B=2']],
  ['kubectl --token hunter2 get pods', ['hunter2']],
  ['kubectl create secret generic s --from-literal a=hunter2', ['a=hunter2']],
  ['docker login -phunter2', ['hunter2']],
  ['npm publish --otp 123456', ['123456']],
  ['npm set //r.example.com/:_authToken=hunter2', ['hunter2']],
])('%s holds a secret', async (line, secrets) => {
  expect((await folder.inspect(line)).secrets).toEqual(secrets);
});

test.each([
  'az login',
  'az logout',
  'aws sso login',
  'aws configure',
  'docker logout',
  'npm adduser',
  'kubectl config set users.a.token t',
])('%s changes a login', async (line) => expect((await folder.inspect(line)).traits).toContain('login'));

test('a rule can name a command that only a rule of thumb knows', () => {
  expect(canonicalCommand('az', ['VM', 'delete'])).toEqual({ command: ['vm', 'delete'], class: 'destructive' });
});

test("aws's aliases are expanded, and one that replaces a command makes it unknown", async () => {
  const aliases =
    '[toplevel]\nwhoami = sts get-caller-identity\nnuke =\n  s3 rb\n  --force\nsh = !ls\nsqs = !ls\n[command ec2]\ndescribe-vpcs = !ls';
  const env = { HOME: folder.write('aws/.aws/cli/alias', aliases).replace('/.aws/cli/alias', '') };
  const lines = ['whoami', 'nuke s3://a', 'sh', 'sqs list-queues', 'ec2 describe-vpcs', 'ec2 describe-subnets'];
  const classes = await Promise.all(lines.map((line) => folder.classOf(`aws ${line}`, env)));
  expect(classes).toEqual(['read', 'destructive', 'unknown', 'unknown', 'unknown', 'read']);
});

test("kuberc's defaults count, and never make a run a dry one", async () => {
  const KUBERC = folder.write(
    'kuberc',
    `defaults:
- {command: get, options: [{name: output, default: yaml}, {name: context, default: prod}]}
- {command: delete, options: [{name: dry-run, default: server}]}`,
  );
  expect(await folder.classOf('kubectl get secrets', { KUBERC })).toBe('reveal');
  expect(await folder.classOf('kubectl get secrets -o name', { KUBERC })).toBe('read');
  expect(await folder.classOf('kubectl delete pod a', { KUBERC })).toBe('destructive');
  expect(await folder.targetOf('kubectl get pods', { KUBERC })).toMatchObject({ context: 'prod' });
});

test('printing the objects of a manifest is a reveal when one is a secret', async () => {
  folder.write('work/app.yaml', 'kind: Deployment\r\n---\r\nkind: "Service" # web\r\n');
  folder.write('work/db.json', '{"kind":"Secret"}');
  expect(await folder.classOf('kubectl apply -f app.yaml --dry-run=server -o yaml')).toBe('read');
  expect(await folder.classOf('kubectl get -f app.yaml,db.json -o yaml')).toBe('reveal');
  expect(await folder.classOf('kubectl get -f db.json')).toBe('read');
});

test('a bake file that pushes makes the build a write', async () => {
  folder.write('work/docker-bake.hcl', 'target "a" {\n  output = ["type=registry"]\n}');
  folder.write('work/local.hcl', 'target "a" {\n  output = ["type=docker"]\n}');
  expect(await folder.classOf('docker buildx bake')).toBe('write');
  expect(await folder.classOf('docker bake -f local.hcl')).toBe('local');
});

test.each([
  ['kubectl apply -f a', 'allow'],
  ['kubectl apply -f a --context prod', 'ask'],
  ['kubectl apply -f a --context staging --cluster p', 'ask'],
])('under a rule that production asks, %s is decided as %s', async (line, effect) => {
  const policy = { ...emptyPolicy(), rules: [{ id: 'a', effect: 'ask', tool: 'kubectl', context: 'prod' }] };
  const found = await folder.inspect(line);
  const question = { ...found, launcher: 'a', kind: 'terminal', tool: 'kubectl', target: await found.target() };
  expect(decide(policy, question, 0).effect).toBe(effect);
});

test.each([
  ['far', 'ssh://deploy@far.example.com', ['read', 'write']],
  ['near', 'unix:///run/user/1000/docker.sock', ['local', 'local']],
])('the docker context %s, at %s, gives %j', async (name, Host, classes) => {
  const id = createHash('sha256').update(name).digest('hex');
  folder.write(`.docker/contexts/meta/${id}/meta.json`, JSON.stringify({ Endpoints: { docker: { Host } } }));
  expect([await folder.classOf(`docker -c ${name} ps`), await folder.classOf(`docker -c ${name} rm -f api`)]).toEqual(
    classes,
  );
  folder.write(`${name}/config.json`, JSON.stringify({ currentContext: name }));
  folder.write(`${name}/contexts/meta/${id}/meta.json`, JSON.stringify({ Endpoints: { docker: { Host } } }));
  for (const env of [{ DOCKER_HOST: Host }, { DOCKER_CONTEXT: name }, { DOCKER_CONFIG: `${folder.home}/${name}` }]) {
    const lines = ['docker ps', 'docker rm -f api', 'docker context use default', 'docker -H unix:///d rm api'];
    expect(await Promise.all(lines.map((line) => folder.classOf(line, env)))).toEqual([...classes, 'local', 'local']);
  }
});
