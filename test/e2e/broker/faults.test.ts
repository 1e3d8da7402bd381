import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { beforeAll, expect, test } from '@jest/globals';
import { type GitHub, waitFor, type World, type WorldLauncher, worlds } from '../../rig';
import { COMMIT, fromPager, reset, setUp } from './support';

const startWorld = worlds('all');
let world: World;
let github: GitHub;
let harness: WorldLauncher;
let connections = 0;
const hangUp = () => (response: ServerResponse) => void response.destroy();

beforeAll(async () => {
  world = await startWorld();
  github = world.github;
  const server = world.network.serverOf(github).on('secureConnection', () => connections++);
  server.keepAliveTimeout = 0;
  ({ harness } = await setUp(world));
});

/** A read that stays open in its pager, and the variables of its run as any process of the user can read them. */
async function liveRun() {
  const running = harness.start('gh api meta', fromPager(world, 'echo "pid $$" && exec sleep 600'));
  const [, pid] = await running.waitForStderr(/pid (\d+)/);
  const entries = (await harness.ok(`cat /proc/${pid}/environ`)).split('\0').map((entry) => entry.split(/=(.*)/s));
  const env = Object.fromEntries(
    entries.filter(([name]) => /^(GH_TOKEN|GH_CONFIG_DIR|GIT_CONFIG_PARAMETERS)$/.test(name)),
  );
  return { env: { ...env, GIT_SSL_CAINFO: undefined }, end: () => harness.ok(`kill ${pid}`).then(() => running.done) };
}

test('connections stay warm across commands, and a fetch is spared its 401', async () => {
  await harness.ok('gh api user && git fetch');
  const before = connections;
  reset(github);
  await harness.ok('gh api user && git fetch && gh pr list && git ls-remote');
  await world.terminal.ok('gh api repos/acme/widgets/issues -f title=Warm && gh api user');
  expect(connections).toBe(before);
  expect(github.requests.filter(({ credential }) => credential !== github.token)).toEqual([]);
});

test('a connection that the server closed while idle is replaced, for a write too', async () => {
  world.network.serverOf(github).closeAllConnections();
  reset(github);
  await world.terminal.ok(`gh api repos/acme/widgets/issues -f title=Once && ${COMMIT} && git push -q`);
  expect(github.received({ method: 'POST' })).toHaveLength(2);
});

test('a read that meets a hang-up is sent again', async () => {
  const restore = github.route({ path: '/user' }, () => (restore(), hangUp()));
  reset(github);
  expect(await harness.ok('gh api user')).toContain('tester');
  expect(github.requests).toHaveLength(2);
});

test.each([
  ['gh api repos/acme/widgets/issues -f title=Lost', /issues$/],
  ['gh issue create -t Lost -b Body', 'IssueCreate'],
  [`${COMMIT} && git push`, /git-receive-pack$/],
])('a write that meets a hang-up is not sent again: %s', async (command, which) => {
  const match = typeof which === 'string' ? { operation: which } : { path: which };
  const restore = github.route(match, hangUp);
  reset(github);
  const { status, stderr } = await world.terminal.sh(command);
  restore();
  expect(stderr).toMatch(/CW_UPSTREAM.*may or may not have been made/);
  expect(stderr).not.toMatch(/rejected|up-to-date/);
  expect(status).toBe(1);
  expect(github.received(match)).toHaveLength(1);
});

test('git shows why a fetch broke off, and an answer that is cut short is a failure', async () => {
  const restore = github.route({ path: /git-upload-pack$/ }, hangUp);
  expect((await harness.sh('git fetch')).stderr).toContain('CW_UPSTREAM: github.com closed the connection');
  restore();
  github.route({ path: '/cut' }, () => (response) => void response.write('half', () => response.destroy()));
  expect((await harness.sh('gh api cut')).status).toBe(1);
});

test('a placeholder works neither outside its run nor after it', async () => {
  const { env, end } = await liveRun();
  const expectRefusal = async () => {
    reset(github);
    for (const command of [`${world.real.gh} api user`, `${world.real.git} fetch`]) {
      expect((await harness.sh(command, { env })).stderr).toContain('CmdWarden: CW_RUN_ENDED');
    }
    expect(github.requests).toEqual([]);
  };
  await expectRefusal();
  await end();
  await expectRefusal();
});

test("a caller that dies mid-transfer ends the server's connection too", async () => {
  let socket: Socket | null | undefined;
  for (const start of [() => {}, (response: ServerResponse) => response.write('begun')]) {
    socket = undefined;
    github.route({ path: '/endless' }, () => (response) => void (start(response), (socket = response.socket)));
    const running = harness.start(['gh', 'api', 'endless']);
    await waitFor('the request', () => socket);
    running.kill('SIGKILL');
    expect(await waitFor('the connection to close', () => socket?.destroyed)).toBe(true);
  }
});

test('an upload that the server refuses early leaves no socket behind', async () => {
  const server = world.network.serverOf(github);
  const refuse = (_, response: ServerResponse) => response.writeHead(413, { connection: 'close' }).end();
  server.off('request', github.handle).on('request', refuse);
  world.write('large', Buffer.alloc(16 << 20));
  const { status } = await world.terminal.sh(
    'gh api https://uploads.github.com/repos/acme/widgets/releases/1/assets --input ../large',
  );
  server.off('request', refuse).on('request', github.handle);
  expect(status).toBe(1);
  const sockets = async () =>
    (await harness.ok('cat /proc/net/unix'))
      .split('\n')
      .filter((line) => line.endsWith(`${world.paths.run}/broker.sock`));
  await waitFor('only the listener to be left', async () => (await sockets()).length === 1);
});

test('garbage and oversized requests do no harm', async () => {
  const { pid } = await world.cwJson('agent status');
  const { env, end } = await liveRun();
  const [, port] = /127\.0\.0\.1:(\d+)/.exec(env.GIT_CONFIG_PARAMETERS)!;
  const client = `
    const texts = ['\\0\\xff garbage\\r\\n\\r\\n', 'GET / HTTP/1.1\\r\\nHost: ' + 'x'.repeat(1e6), 'GET * HTTP/1.1\\r\\nHost: [\\r\\n\\r\\n',
      'CONNECT ]:x HTTP/1.1\\r\\n\\r\\n', 'CONNECT github.com:443 HTTP/1.1\\r\\n\\r\\nnot TLS', 'CONNECT far.example.com:443 HTTP/1.1\\r\\n\\r\\n',
      'GET http://github.com/ HTTP/1.1\\r\\nHost: github.com\\r\\n\\r\\n', 'POST / HTTP/1.1\\r\\nHost: a\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\nzz', ''];
    for (const to of [{ path: process.argv[1] }, { host: '127.0.0.1', port: ${port} }])
      for (const text of texts) net.connect(to).on('error', () => {}).end(text).resume();`;
  reset(github);
  world.network.proxied.length = 0;
  await harness.ok(['node', '-e', client, `${world.paths.run}/broker.sock`]);
  await end();
  world.write('huge', Buffer.alloc(49 << 20, ' '));
  const script = `${world.real.gh} api graphql --input ../huge`;
  expect((await harness.sh('gh api meta', fromPager(world, script))).stderr).toContain('CW_LIMIT');
  expect(github.requests).toMatchObject([{ path: '/meta' }]);
  expect(world.network.proxied.filter(({ target }) => target !== 'api.github.com:443')).toEqual([]);
  await harness.ok('git fetch');
  expect(await world.cwJson('agent status')).toMatchObject({ pid });
});

test('a server that is down gives a truthful error', async () => {
  world.network.takeDown(github);
  for (const command of ['gh api user', 'gh api repos/acme/widgets/issues -f title=T', 'git fetch', 'git push']) {
    expect((await world.terminal.sh(command)).stderr).toMatch(/CW_UPSTREAM.*cannot be reached.*nothing was sent/);
  }
});
