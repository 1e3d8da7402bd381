// Follows the walk-through in docs/packs.md with the real glab.
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:https';
import { beforeAll, expect, test } from '@jest/globals';
import { worlds } from '../rig';
import { clis, QUIET_ENV } from '../rig/clis';

const TOKEN = 'glpat-made-up-0123456789abcdef';
const NEXT_TOKEN = 'glpat-made-up-fedcba9876543210';
const CONFIG = '.config/glab-cli/config.yml';
const STOCK = `# Mine\ntelemetry: false\ncheck_update: false\nhosts:\n  gitlab.com:\n    token: ${TOKEN} # work\n    user: tester\n`;

const page = readFileSync(new URL('../../docs/packs.md', import.meta.url), 'utf8');
const blocks = (language) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\\n([^\`]+)`, 'g'))].map(([, text]) => text);

const startWorld = worlds('all');
const requests = [];
let world, harness, real;

beforeAll(async () => {
  world = await startWorld();
  const server = createServer(world.network.authority.issue(['gitlab.com']), ({ method, url, headers }, response) => {
    const token = headers['private-token'] ?? headers.authorization?.replace('Bearer ', '');
    requests.push({ method, url, token });
    const status = [TOKEN, NEXT_TOKEN].includes(token) ? 200 : 401;
    response.writeHead(status, { 'content-type': 'application/json' });
    response.end(JSON.stringify(url.includes('/issues') ? [] : { id: 1, username: 'tester', echo: token }));
  });
  await world.listen(server);
  world.network.map('gitlab.com:443', server);
  real = `${world.mkdir('tools')}/glab`;
  symlinkSync(clis.glab, real);
  Object.assign(world.env, QUIET_ENV, { PATH: `${world.path('tools')}:${world.env.PATH}` });
  world.write(CONFIG, STOCK, 0o600);
  await world.harden();
  harness = await world.enroll(world.harness());

  const [draft, finish] = blocks('sh');
  await world.terminal.ok(draft);
  const pack = JSON.parse(world.read('glab.pack.json'));
  const edit = JSON.parse(blocks('json')[0]);
  for (const part of ['commands', 'examples']) edit[part] = { ...pack[part], ...edit[part] };
  world.write('glab.pack.json', JSON.stringify({ ...pack, ...edit }));
  await world.terminal.ok(`set -e\n${finish}`);
}, 120_000);

test('the token is in the vault alone, and the real glab has none', async () => {
  expect(world.filesHolding(TOKEN)).toEqual([]);
  expect(world.read(CONFIG)).toContain('token: "" # work');
  expect((await harness.sh([real, 'api', 'user'])).status).not.toBe(0);
});

test("a harness's read reaches GitLab with the token, and never sees it", async () => {
  expect(await harness.ok('glab api user')).not.toContain(TOKEN);
  expect(requests.at(-1)).toEqual({ method: 'GET', url: '/api/v4/user', token: TOKEN });
  await harness.ok('glab -R acme/widgets issue list');
  expect(requests.at(-1)).toMatchObject({ url: expect.stringContaining('/issues'), token: TOKEN });
});

test("a harness's write asks, and the person's does not", async () => {
  expect(await harness.sh('glab api projects -f name=demo')).toMatchObject({ status: 77 });
  expect(requests.filter(({ method }) => method === 'POST')).toEqual([]);
  await world.terminal.ok('glab api projects -f name=demo');
  expect(requests.at(-1)).toMatchObject({ method: 'POST', token: TOKEN });
});

test('the broker stops a request that the pack took for less', async () => {
  const { status, stderr } = await harness.sh('glab api projects/1 -H "X-HTTP-Method-Override: DELETE"');
  expect([status, stderr]).toEqual([77, expect.stringContaining('CW_SCOPE')]);
  expect(requests.filter(({ url }) => url.endsWith('/projects/1'))).toEqual([]);
});

test('logging out and in changes the vault, and unharden puts the newest token back', async () => {
  await world.terminal.ok('glab auth logout --hostname gitlab.com');
  expect((await harness.sh('glab api user')).status).not.toBe(0);
  await world.terminal.ok('glab auth login --hostname gitlab.com --stdin', { input: NEXT_TOKEN });
  expect(world.filesHolding(NEXT_TOKEN)).toEqual([]);
  await harness.ok('glab api user');
  expect(requests.at(-1).token).toBe(NEXT_TOKEN);

  await world.terminal.ok('cw unharden glab');
  expect(await world.terminal.ok([real, 'api', 'user'])).toContain(NEXT_TOKEN);
  expect(world.read(CONFIG)).toContain('# Mine');
});
