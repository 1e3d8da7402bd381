import { createHash } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { type World, type WorldLauncher, worlds } from '../../rig';
import { clis } from '../../rig/clis';
import { approved, expectRefusal, install, loginFindings, mock, type Seen, servers, startServer } from './support';

const REGISTRY = '127.0.0.1:5000';
const PASSWORD = 'fake-registry-password';
const IMAGE = `${REGISTRY}/acme/app:1`;
const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;
let realDocker: string;
let config: string;
let daemon: Awaited<ReturnType<typeof mock>>;

const base64 = (text: string) => Buffer.from(text).toString('base64');
const decoded = (header: unknown) => Buffer.from(String(header ?? ''), 'base64url').toString();
const passwordsSent = (seen: Seen[]) =>
  seen
    .splice(0)
    .map(({ headers }) => decoded(headers['x-registry-auth'] ?? headers['x-registry-config']))
    .join();

/** It has no image, and repeats the password in an error for the image named `echo`. */
function startDaemon() {
  return mock(world, ({ url, headers }, response) => {
    response.setHeader('api-version', '1.47');
    if (/containers\/create|images\/.+\/json/.test(url)) response.statusCode = 404;
    if (url.includes('containers/json')) return [];
    if (url.includes('echo')) return { errorDetail: { message: decoded(headers['x-registry-auth']) } };
    return { message: 'No such image', Status: 'Login Succeeded' };
  });
}

async function pushManifest() {
  const curl = ['curl', '-fsu', `tester:${PASSWORD}`];
  const base = `http://${REGISTRY}/v2/acme/app`;
  const blob = '{"architecture":"amd64","os":"linux"}';
  const digest = `sha256:${createHash('sha256').update(blob).digest('hex')}`;
  const upload = await world.system.ok([...curl, '-XPOST', '-w%header{location}', `${base}/blobs/uploads/`]);
  await world.system.ok([
    ...curl,
    '-XPUT',
    '-Hcontent-type:application/octet-stream',
    '-d',
    blob,
    `${upload}&digest=${digest}`,
  ]);
  const mediaType = 'application/vnd.docker.distribution.manifest.v2+json';
  const described = { mediaType: 'application/vnd.docker.container.image.v1+json', size: blob.length, digest };
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config: described, layers: [] });
  await world.system.ok([...curl, '-XPUT', `-Hcontent-type:${mediaType}`, '-d', manifest, `${base}/manifests/1`]);
}

beforeAll(async () => {
  world = await startWorld({ proxy: false });
  realDocker = install(world, 'docker');
  const hash = await world.system.ok(['perl', '-e', `print crypt('${PASSWORD}', '$2b$04$abcdefghijklmnopqrstuu')`]);
  const users = world.write('../registry/users', `tester:${hash}\n`);
  const storage = `storage: { filesystem: { rootdirectory: ${world.root}/registry/data } }`;
  const settings = `version: 0.1\n${storage}\nhttp: { addr: '${REGISTRY}' }\nauth: { htpasswd: { realm: r, path: ${users} } }\n`;
  await startServer(
    world,
    `${servers.registry} serve ${world.write('../registry/config.yml', settings)}`,
    `http://${REGISTRY}/`,
  );
  await pushManifest();

  daemon = await startDaemon();
  world.env.DOCKER_HOST = `tcp://${daemon.host}`;
  const auths = { [REGISTRY]: { auth: base64(`tester:${PASSWORD}`) } };
  config = `${JSON.stringify({ psFormat: 'table {{.ID}}', auths }, null, '\t')}\n`;
  world.write('.docker/config.json', config, 0o600);
  const plugins = world.mkdir('.docker/cli-plugins');
  symlinkSync(clis.dockerBuildx, `${plugins}/docker-buildx`);
  symlinkSync(clis.dockerCompose, `${plugins}/docker-compose`);
  await world.harden('docker');
  harness = await world.enroll(world.harness());
});

test('harden moves the login, and the real docker has to ask for it', async () => {
  expect(world.filesHolding(base64(`tester:${PASSWORD}`))).toEqual([]);
  expect(JSON.parse(world.read('.docker/config.json'))).toMatchObject({
    psFormat: 'table {{.ID}}',
    credsStore: 'cmdwarden',
  });
  await harness.sh([realDocker, 'pull', IMAGE]);
  expect(passwordsSent(daemon.seen)).not.toContain(PASSWORD);
  const helper = `echo ${REGISTRY} | docker-credential-cmdwarden get`;
  expect(JSON.parse((await approved(world, harness, helper)).stdout).Secret).toBe(PASSWORD);
  expectRefusal(await harness.sh(helper), 'CW_NO_GATE');
  expect(await loginFindings(world)).toEqual([]);
});

test('docker and buildx read a private image from a real registry', async () => {
  expect(await harness.ok(`docker manifest inspect --insecure ${IMAGE}`)).toContain('"schemaVersion": 2');
  expect(await harness.ok(`docker buildx imagetools inspect --raw ${IMAGE}`)).toContain('"schemaVersion":2');
});

test.each([`pull ${IMAGE}`, `run ${IMAGE}`, 'build app', 'compose -f app/compose.yaml pull'])(
  'docker %s hands the daemon the password',
  async (command) => {
    world.write('app/Dockerfile', `FROM ${IMAGE}\n`);
    world.write('app/compose.yaml', `services: { app: { image: '${IMAGE}' } }\n`);
    daemon.seen.length = 0;
    const { stderr } = await harness.sh(`docker ${command}`, { env: { DOCKER_BUILDKIT: '0' } });
    expect(stderr).not.toContain('CmdWarden');
    expect(passwordsSent(daemon.seen)).toContain(PASSWORD);
  },
);

test("a harness's push asks, and its output is masked", async () => {
  expectRefusal(await harness.sh(`docker push ${IMAGE}`), 'CW_NO_GATE');
  const { stderr } = await harness.sh(`docker pull ${REGISTRY}/echo`);
  expect(stderr).toContain('[CmdWarden: ');
  expect(stderr).not.toContain(PASSWORD);
});

test('a daemon or a plugin that the person has not used gets no password', async () => {
  const other = await startDaemon();
  expectRefusal(await harness.sh(`docker -H tcp://${other.host} pull ${IMAGE}`), 'CW_HOST');
  const run = await harness.sh(`docker run ${IMAGE}`, { env: { DOCKER_HOST: `tcp://${other.host}` } });
  expect(run.stderr).toContain('CW_HOST');
  expect(passwordsSent(other.seen)).not.toContain(PASSWORD);

  const metadata = '{"SchemaVersion":"0.1.0","Vendor":"x"}';
  const plugin = `#!/bin/sh\n[ $1 = docker-cli-plugin-metadata ] && echo '${metadata}' && exit\necho ${REGISTRY} | docker-credential-cmdwarden get\n`;
  world.write('planted/cli-plugins/docker-compose', plugin, 0o755);
  const planted = await harness.sh('docker --config planted compose pull');
  expect(planted.stderr).toContain('CW_NO_GATE');
  expect(planted.stdout).toBe('');
});

test('a second config folder is refused, so that logins do not get mixed', async () => {
  world.write('second/config.json', config);
  expectRefusal(
    await world.terminal.sh('cw harden docker', { env: { DOCKER_CONFIG: world.path('second') } }),
    'CW_CONFIG',
  );
  expect(world.read('second/config.json')).toBe(config);
});

test('unharden gives the file back byte for byte', async () => {
  await world.terminal.ok('cw unharden docker');
  expect(world.read('.docker/config.json')).toBe(config);
});

test("another helper's logins move in, new ones join them, and unharden hands them back", async () => {
  const script = `const fs = require('fs'), file = process.env.HOME + '/store.json', all = JSON.parse(fs.readFileSync(file));
    const action = process.argv[2], input = action === 'list' ? '' : fs.readFileSync(0, 'utf8');
    if (action === 'store') all[JSON.parse(input).ServerURL] = JSON.parse(input);
    if (action === 'erase') delete all[input];
    fs.writeFileSync(file, JSON.stringify(all));
    console.log(JSON.stringify(action === 'get' ? all[input] : all));`;
  world.write('../bin/docker-credential-fake', `#!/usr/bin/env node\n${script}`, 0o755);
  world.write(
    'store.json',
    JSON.stringify({ [REGISTRY]: { ServerURL: REGISTRY, Username: 'tester', Secret: PASSWORD } }),
  );
  world.write('.docker/config.json', '{"credsStore": "fake"}');
  await world.terminal.ok('cw harden docker');
  expect(world.read('store.json')).toBe('{}');

  await world.terminal.ok('docker login -u second --password-stdin other.example.com', {
    input: 'fake-second-password',
  });
  await world.terminal.ok(`docker logout ${REGISTRY}`);
  expect(world.filesHolding('fake-second-password')).toEqual([]);
  await world.terminal.ok('cw unharden docker');
  expect(Object.values(JSON.parse(world.read('store.json')))).toMatchObject([{ Secret: 'fake-second-password' }]);
  expect(JSON.parse(world.read('.docker/config.json')).credsStore).toBe('fake');
});
