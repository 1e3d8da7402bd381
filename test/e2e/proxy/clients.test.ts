import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, waitFor, type World, worlds } from '../../rig';
import { addSite, bearer, save, type Site, useProxy, VALUE } from './support';

const startWorld = worlds('all');
let world: World;
let api: Site, other: Site;

const run = (command: string | string[]) => world.terminal.ok(command);
const unlock = () => world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });

beforeAll(async () => {
  world = await startWorld();
  [api, other] = [await addSite(world, 'api.example.com'), await addSite(world, 'other.example.com')];
  world.env.HTTPS_PROXY = world.network.proxyUrl.replace('//', '//me:hunter22@');
  world.login();
  await world.harden();
  await save(world, 'API --host api.example.com');
});

test('the printed lines serve sh and fish, and show no password', async () => {
  expect(await run('cw proxy env')).toMatch(/^(export \w+=.*\n?)+$/);
  expect(await run('cw proxy env')).not.toContain('hunter22');
  expect(await run(`eval "$(cw proxy env)"; eval "$(cw proxy env)"; ${bearer()} ${api.url}`)).toBe('ok');
  expect(await run(['fish', '-c', `cw proxy env --shell fish | source; ${bearer()} ${api.url}`])).toBe('ok');
  expect(api.received.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill(`Bearer ${VALUE}`));
  expect(await run(`grep -rl 'PRIVATE KEY' ${world.paths.proxy} ${world.paths.run} ${world.paths.vault} || true`)).toBe(
    '',
  );
  await useProxy(world);
});

const HEADERS = '{"authorization": "Bearer cw://API"}';
const CLIENTS = {
  "Node's fetch": (url: string) => [
    'node',
    '-e',
    `fetch('${url}', { headers: ${HEADERS} }).then((r) => r.text()).then(console.log)`,
  ],
  "Node's https": (url: string) => [
    'node',
    '-e',
    `https.get('${url}', { headers: ${HEADERS} }, (r) => r.pipe(process.stdout))`,
  ],
  Python: (url: string) => [
    'python3',
    '-c',
    `import ssl, urllib.request as u
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT if 'api.' in '${url}' else 0
print(u.urlopen(u.Request('${url}', headers=${HEADERS}), context=context).read().decode())`,
  ],
};

test.each(Object.entries(CLIENTS))('%s gets the value, and still trusts the corporate CA', async (_, client) => {
  expect([await run(client(api.url)), await run(client(other.url))]).toEqual(['ok', 'ok']);
  expect([api, other].map((site) => site.last().headers.authorization)).toEqual([`Bearer ${VALUE}`, 'Bearer cw://API']);
});

test('git signs in with a placeholder in its address', async () => {
  const forge = await world.network.addHost('forge.example.com');
  await save(world, 'FORGE --host forge.example.com', forge.token);
  await run(`git clone -q ${forge.cloneUrl().replace('//', '//tester:cw%3A%2F%2FFORGE@')} forge`);
  expect(world.read('forge/README.md')).toContain('acme/widgets');
  expect(world.filesHolding(forge.token)).toEqual([]);
});

test("gated gh and git still go by the person's own proxy", async () => {
  const harness = await world.enroll(world.harness());
  for (const launcher of [world.terminal, harness])
    await launcher.ok(`gh api user && git ls-remote ${world.github.cloneUrl()}`);
  expect([...new Set(world.network.proxied.map(({ authorization }) => authorization))]).toEqual([
    `Basic ${btoa('me:hunter22')}`,
  ]);
});

test('the address outlives the agent, and a locked vault is reported', async () => {
  const restart = async () => {
    await run('cw agent stop && cw agent start');
    await waitFor('the proxy', async () => (await world.terminal.sh('curl -s --noproxy "*" $CW_PROXY')).status === 0);
  };
  await restart();
  const sent = api.received.length;
  expect((await world.terminal.sh(`${bearer()} -v ${api.url}`)).stderr).toContain('403 CmdWarden: CW_LOCKED');
  expect(api.received).toHaveLength(sent);
  expect(await world.cwJson('proxy env')).toMatchObject({ CW_PROXY: world.env.CW_PROXY });
  await unlock();
  expect(await run(`${bearer()} ${api.url} ${other.url}`)).toBe('okok');
  expect(api.last().headers.authorization).toBe(`Bearer ${VALUE}`);
});

test('it can be closed, and moves when its port is taken', async () => {
  const { port } = new URL(world.env.CW_PROXY!);
  await run('cw proxy stop');
  const squatter = world.system.start([
    'node',
    '-e',
    `net.createServer().listen(${port}, '127.0.0.1', () => console.log('up'))`,
  ]);
  await squatter.waitForStdout('up');
  const { stdout, stderr } = await world.terminal.sh(`eval "$(cw proxy env)"; ${bearer()} ${api.url}`);
  expect([stdout, stderr]).toEqual(['ok', expect.stringContaining('the proxy has moved')]);
});
