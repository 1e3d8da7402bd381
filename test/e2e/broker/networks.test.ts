import { randomBytes } from 'node:crypto';
import { createServer } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { type World, type WorldLauncher, worlds } from '../../rig';
import { AGES, COMMIT, expectSuccess, reset, setUp } from './support';

const startWorld = worlds();

async function expectToolsToWork(world: World, harness: WorldLauncher) {
  // The person goes first, since the broker learns the network from their commands.
  await world.terminal.ok(`${COMMIT} && git push -q && gh api user`);
  reset(world.github);
  // gh compares a remote's host without its port, so with or without CmdWarden it must be told the repository.
  await harness.ok('gh pr list -R acme/widgets && git fetch -q');
  // With a token of the caller's own, git first asks without one, as it does when bare.
  const expected = [world.github.token, ...(world.env.GH_ENTERPRISE_TOKEN ? [null] : [])];
  expect([...new Set(world.github.requests.map(({ credential }) => credential))]).toEqual(expected);
}

async function expectLfsToWork(world: World, { harness, approved }: Awaited<ReturnType<typeof setUp>>) {
  world.write('widgets/data.bin', randomBytes(2 << 20));
  await world.terminal.ok(`git lfs install && git lfs track data.bin && git add . && ${COMMIT}`);
  expectSuccess(await approved('git push'));
  expect(world.github.lfsObjects.size).toBe(1);
  await harness.ok(`git clone -q -b feature ${world.github.cloneUrl()} ../copy && cmp data.bin ../copy/data.bin`);
}

describe.each(AGES)('with the %s tools', (age) => {
  test('LFS and partial clones work', async () => {
    const world = await startWorld({ gh: age, git: age });
    const gate = await setUp(world);
    await expectLfsToWork(world, gate);
    world.github.repository('acme/widgets').commit('later', { 'later.txt': 'fetched on demand' });
    await gate.harness.ok(`git clone -q --filter=blob:none ${world.github.cloneUrl()} ../partial`);
    reset(world.github);
    expect(await gate.harness.ok('cd ../partial && git checkout -q later && cat later.txt')).toBe('fetched on demand');
    expect(world.github.requests.at(-1)).toMatchObject({
      operation: 'git-upload-pack',
      credential: world.github.token,
    });
  });

  test('a plain github.localhost works through HTTP_PROXY', async () => {
    const world = await startWorld({ gh: age, git: age, host: 'github.localhost' });
    const gate = await setUp(world);
    await expectToolsToWork(world, gate.harness);
    expectSuccess(await gate.approved('gh pr create -t T -b B -H feature -B main -R acme/widgets'));
    expect(world.github.pullRequests).toHaveLength(1);
    await expectLfsToWork(world, gate);
  });

  test('localhost:PORT works with SSL_CERT_FILE and no proxy', async () => {
    const world = await startWorld({ gh: age, git: age, host: 'localhost', proxy: false });
    world.env.GH_ENTERPRISE_TOKEN = world.github.token;
    const gate = await setUp(world);
    await expectToolsToWork(world, gate.harness);
    delete world.env.GH_ENTERPRISE_TOKEN;
    await expectToolsToWork(world, gate.harness);
    expectSuccess(
      await gate.approved(`gh pr create -t T -b B -H feature -B main -R ${world.github.host}/acme/widgets`),
    );
    expect(world.github.pullRequests).toHaveLength(1);
    expectSuccess(await gate.approved(`${COMMIT} && git push`));
  });
});

test('corporate proxies work: with a password, with NO_PROXY, over SOCKS and from git config', async () => {
  const world = await startWorld();
  const { network, env, terminal } = world;
  const { harness } = await setUp(world);

  env.HTTPS_PROXY = network.proxyUrl.replace('//', '//me:p%40ss@');
  network.proxied.length = 0;
  await expectToolsToWork(world, harness);
  expect([...new Set(network.proxied.map(({ authorization }) => authorization))]).toEqual([`Basic ${btoa('me:p@ss')}`]);

  const destinations: string[] = [];
  const socks = createServer((socket) => {
    socket.once(
      'data',
      () =>
        socket.write(Buffer.of(5, 0)) &&
        socket.once('data', (request) => {
          destinations.push(request.subarray(5, -2).toString());
          socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
          network.serverOf(world.github).emit('connection', socket);
        }),
    );
  });
  env.HTTPS_PROXY = `socks5h://127.0.0.1:${await world.listen(socks)}`;
  await expectToolsToWork(world, harness);
  expect([...new Set(destinations)]).toEqual(['github.com', 'api.github.com']);

  env.HTTPS_PROXY = 'http://me:hunter2@:bad';
  const { stderr } = await terminal.sh('gh api user');
  expect(stderr).toContain('CW_UPSTREAM: the proxy setting is not');
  expect(stderr).not.toContain('hunter2');

  Object.assign(env, { HTTPS_PROXY: undefined, SSL_CERT_FILE: undefined, GIT_SSL_CAINFO: undefined });
  await terminal.ok(
    `git config --global http.proxy ${network.proxyUrl} && git config --global http.sslCAInfo ${world.caFile}`,
  );
  await terminal.ok('cw harden git');
  await expectToolsToWork(world, harness);
});

test('a host in NO_PROXY still passes the broker, and other hosts go as they did', async () => {
  const world = await startWorld({ host: 'localhost' });
  const [direct, proxied] = [await world.network.addHost('localhost'), await world.network.addHost('far.example.com')];
  for (const host of [direct, proxied]) host.addRepository('acme/public', { isPrivate: false });
  world.env.NO_PROXY = 'localhost,127.0.0.1';
  const { harness } = await setUp(world);
  await expectToolsToWork(world, harness);
  for (const host of [direct, proxied])
    expect(await harness.ok(`git ls-remote ${host.cloneUrl('acme/public')}`)).toContain('main');
  const plain = await world.network.addHost('github.localhost');
  plain.addRepository('acme/public', { isPrivate: false });
  world.env.NO_PROXY = world.github.host;
  expect(await harness.ok(`git ls-remote ${plain.cloneUrl('acme/public')}`)).toContain('main');
  const targets = new Set(world.network.proxied.map(({ target }) => target));
  expect([...targets]).toEqual(['far.example.com:443', 'github.localhost:80']);
});
