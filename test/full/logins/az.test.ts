import type { ServerResponse } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import { type World, type WorldLauncher, worlds } from '../../rig';
import { approved, expectRefusal, install, loginFindings, mock, type Seen } from './support';

const SECRET = 'fake-client-secret-0001';
const SUBSCRIPTION = {
  id: '/subscriptions/s1',
  subscriptionId: 's1',
  displayName: 'Dev',
  state: 'Enabled',
  tenantId: 'adfs',
};
const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;
let realAz: string;
let cloud: Awaited<ReturnType<typeof mock>>;
/** Tokens that last a minute are renewed by every run. */
let lifetime = 60;
const issued: string[] = [];

function answer({ url, headers, body }: Seen, response: ServerResponse) {
  const endpoints = {
    authorization_endpoint: `${cloud.url}/adfs/oauth2/authorize`,
    token_endpoint: `${cloud.url}/adfs/oauth2/token`,
  };
  if (url.includes('openid-configuration')) return { ...endpoints, issuer: `${cloud.url}/adfs` };
  if (url.includes('/oauth2/token')) {
    if (!body.includes('client_secret=fake-')) return ((response.statusCode = 400), { error: 'invalid_client' });
    issued.push(`fake-access-token-${issued.length}-end`);
    return { access_token: issued.at(-1), token_type: 'Bearer', expires_in: lifetime };
  }
  return url.startsWith('/subscriptions?') ? { value: [SUBSCRIPTION] } : { value: [], echo: headers.authorization };
}

beforeAll(async () => {
  world = await startWorld({ proxy: false });
  realAz = install(world, 'az');
  cloud = await mock(world, answer, {});
  world.env.REQUESTS_CA_BUNDLE = world.caFile;
  const endpoints = [
    'resource_manager',
    'management',
    'active_directory_resource_id',
    'active_directory_graph_resource_id',
  ];
  const lines = [
    ...endpoints.map((name) => `endpoint_${name} = ${cloud.url}/`),
    `endpoint_active_directory = ${cloud.url}/adfs`,
  ];
  world.write('.azure/clouds.config', `[Mock]\n${lines.join('\n')}\nprofile = latest\n`);
  world.write('.azure/config', '# mine\n[cloud]\nname = Mock\n');
  const versions = { 'azure-cli': { local: '2.45.0' }, core: { local: '2.45.0' } };
  world.write('.azure/versionCheck.json', JSON.stringify({ versions, update_time: '2099-01-01 00:00:00.000000' }));
  await world.terminal.ok(`az login --service-principal -u app -p ${SECRET} --tenant adfs`);
  await world.harden('az');
  harness = await world.enroll(world.harness());
});

test('harden moves the token cache and the secret, and the real az has none', async () => {
  for (const secret of [SECRET, issued[0]]) expect(world.filesHolding(secret)).toEqual([]);
  expect((await harness.sh([realAz, 'group', 'list'])).stderr).toContain('az login');
  expect(await loginFindings(world)).toEqual([]);
});

test('two runs renew at once, see only placeholders, and the newer token is kept', async () => {
  lifetime = 3600;
  const runs = await Promise.all([1, 2].map(() => harness.ok('az rest --url /echo')));
  for (const output of runs) expect(output).toContain('Bearer cwph');
  const [count, newest] = [issued.length, issued.at(-1)!];
  expect(world.filesHolding(newest)).toEqual([]);

  expect(await harness.ok('az group list')).toBe('[]');
  expect(cloud.seen.at(-1)?.headers.authorization).toBe(`Bearer ${newest}`);
  expect(issued).toHaveLength(count);
});

test('az rest is decided by its method, and takes no token to another host', async () => {
  expectRefusal(await harness.sh('az rest --method delete --url /subscriptions/s1/x'), 'CW_NO_GATE');
  const other = await mock(world, () => ({}), {});
  expectRefusal(await harness.sh(`az rest --url ${other.url}/x --resource ${cloud.url}/`), 'CW_NO_GATE');

  const clouds = world.read('.azure/clouds.config');
  world.write(
    '.azure/clouds.config',
    clouds.replace(`resource_manager = ${cloud.url}`, `resource_manager = ${other.url}`),
  );
  await harness.sh('az group list');
  world.write('.azure/clouds.config', clouds);
  expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([expect.stringMatching(/^Bearer cwph/)]);
});

test('only an approved reveal prints a token', async () => {
  expect((await approved(world, harness, 'az account get-access-token')).stdout).toContain(issued.at(-1));
});

test('a second login joins the first in the vault, and unharden writes both back', async () => {
  await world.terminal.ok('az login --service-principal -u other -p fake-second-secret --tenant adfs');
  expect(world.filesHolding('fake-second-secret')).toEqual([]);
  await world.terminal.ok('cw unharden az');
  const principals = JSON.parse(world.read('.azure/service_principal_entries.json'));
  expect(principals).toMatchObject([{ client_secret: SECRET }, { client_secret: 'fake-second-secret' }]);
  expect(await world.terminal.ok([realAz, 'group', 'list'])).toBe('[]');
});
