import { beforeAll, expect, test } from '@jest/globals';
import { holdsSecret, type World, type WorldLauncher, worlds } from '../../rig';
import { approved, expectRefusal, install, loginFindings, mock, type Seen, servers, startServer } from './support';

const REGISTRY = 'http://127.0.0.1:4873/';
const SECURE_TOKEN = 'npm_fakeTokenOfTheSecureRegistry0001';
const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;
let realNpm: string;
let token: string;
let npmrc: string;
let secure: Awaited<ReturnType<typeof mock>>;

async function register(name: string) {
  const user = JSON.stringify({ name, password: 'fake-password' });
  const put = ['curl', '-sXPUT', '-Hcontent-type:application/json', '-d', user];
  return JSON.parse(await world.system.ok([...put, `${REGISTRY}-/user/org.couchdb.user:${name}`])).token;
}

function answer({ url, headers }: Seen) {
  if (url.endsWith('/-/v1/login')) return { loginUrl: `${secure.url}/page`, doneUrl: `${secure.url}/done` };
  return url === '/done' ? { token: 'npm_fakeTokenFromLogin' } : { username: `echo ${headers.authorization}` };
}

function project(name: string, fields = {}) {
  world.write(`${name}/package.json`, JSON.stringify({ name: `@acme/${name}`, version: '1.0.0', ...fields }));
  return { cwd: world.path(name) };
}

beforeAll(async () => {
  world = await startWorld();
  realNpm = install(world, 'npm', 'npx');
  world.env.npm_config_fetch_retries = '0';
  const access = '{ access: $authenticated, publish: $authenticated, unpublish: $authenticated }';
  const config = `storage: ./storage\nauth: { htpasswd: { file: ./users } }\npackages: { '**': ${access} }\nweb: { enable: false }\n`;
  const file = world.write('../registry/config.yaml', config);
  await startServer(world, `node ${servers.verdaccio} -c ${file} -l 127.0.0.1:4873`, REGISTRY);
  token = await register('tester');
  secure = await mock(world, answer, {});
  npmrc = [
    '# my registries',
    `registry=${REGISTRY}`,
    `//127.0.0.1:4873/:_authToken="${token}"`,
    `//${secure.host}/team/:_authToken = ${SECURE_TOKEN} ; work`,
    '//ci.example.com/:_authToken=${CI_TOKEN}',
    `cafile=${world.caFile}\r\n`,
  ].join('\r\n');
  world.write('.npmrc', npmrc, 0o600);
  await world.harden('npm');
  harness = await world.enroll(world.harness());
});

test('harden moves the tokens, and the real npm has none', async () => {
  expect(world.filesHolding(token)).toEqual([]);
  expect(world.filesHolding(SECURE_TOKEN)).toEqual([]);
  expect(world.read('.npmrc')).toContain('# my registries\r\n');
  expect(world.read('.npmrc')).toContain('${CI_TOKEN}');
  expect((await harness.sh([realNpm, 'whoami'])).stderr).toContain('ENEEDAUTH');
  expect(await harness.ok('npm whoami')).toBe('tester');
  expect(await loginFindings(world)).toEqual([]);
});

test('cw harden --list says what is installed, hardened and sealed', async () => {
  const states = await world.cwJson('harden --list');
  expect(states).toContainEqual(expect.objectContaining({ tool: 'npm', path: realNpm, hardened: true, sealed: true }));
  expect(states).toContainEqual(
    expect.objectContaining({ tool: 'gh', installed: true, hardened: false, sealed: false }),
  );
  expect(await world.terminal.ok('cw harden --list')).toMatch(/^npm +yes +yes /m);
});

test('a token goes to its own registry alone, and an echo of it is masked', async () => {
  const echoed = await harness.ok(`npm whoami --registry ${secure.url}/team/`);
  expect(secure.seen.at(-1)?.headers.authorization).toBe(`Bearer ${SECURE_TOKEN}`);
  expect(echoed).toMatch(/^echo Bearer cwph/);

  const other = await mock(world, () => ({ name: 'x', versions: {} }));
  await harness.sh(`npm view x --registry ${other.url}`);
  expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a project's own token still beats the stored one", async () => {
  const place = project('own');
  world.write('own/.npmrc', '//127.0.0.1:4873/:_authToken=${OWN_TOKEN}\n');
  expect(await harness.ok('npm whoami', { ...place, env: { OWN_TOKEN: await register('robot') } })).toBe('robot');
});

test('a token that is pasted into the file beats the stored one', async () => {
  const hardened = world.read('.npmrc');
  world.write('.npmrc', `${hardened}//127.0.0.1:4873/:_authToken=${await register('pasted')}\n`, 0o600);
  const { stdout } = await world.terminal.sh('npm whoami');
  world.write('.npmrc', hardened, 0o600);
  expect(stdout).toBe('pasted\n');
});

test('publishing asks, and an install script sees no token and cannot write', async () => {
  const script = [
    'cat /proc/$PPID/environ $HOME/.npmrc > $HOME/seen; env >> $HOME/seen',
    "held=$(tr '\\0' '\\n' < /proc/$PPID/environ | sed -n 's|^npm_config_//127.0.0.1:4873/:_authToken=||p')",
    `curl -s --noproxy '' -x $npm_config_proxy -XDELETE -H "Authorization: Bearer $held" ${REGISTRY}@acme%2flib/-rev/1 > $HOME/answer`,
  ].join('; ');
  const library = project('lib', { scripts: { postinstall: script }, bin: { lib: 'cli.js' } });
  world.write('lib/cli.js', '#!/usr/bin/env node\nconsole.log("ran lib");\n');
  expect((await approved(world, harness, 'npm publish', library)).status).toBe(0);

  await world.terminal.ok('npm install @acme/lib', project('app'));
  expect(world.read('seen')).toContain('cwph');
  expect(holdsSecret(world.read('seen'), token)).toBe(false);
  expect(world.read('answer')).toContain('CW_SCOPE');
  expectRefusal(await harness.sh('npm unpublish @acme/lib --force'), 'CW_NO_GATE');
  expect(await harness.ok('npx --yes --ignore-scripts @acme/lib')).toBe('ran lib');
});

test("a project's own npm is the one that runs, also behind a version manager", async () => {
  const [shims, ...rest] = world.env.PATH!.split(':');
  const pathWith = (folder: string) => ({ env: { PATH: [shims, world.path(folder), ...rest].join(':') } });
  world.write('.nvm/v22/bin/npm', `#!/bin/bash\necho v22; exec ${realNpm} "$@"\n`, 0o755);
  expect(await harness.ok('npm whoami', pathWith('.nvm/v22/bin'))).toBe('v22\ntester');
  // With no version for the folder, a manager falls back on PATH.
  world.write('.mise/shims/npm', `#!/bin/bash\n# mise exec\nexec ${shims}/npm "$@"\n`, 0o755);
  expect(await harness.ok('npm whoami', pathWith('.mise/shims'))).toBe('tester');
  expect(await harness.ok('npm --version', pathWith('.mise/shims'))).toMatch(/^\d/);
});

test('unharden gives the file back byte for byte', async () => {
  await world.terminal.ok('cw unharden npm');
  expect(world.read('.npmrc')).toBe(npmrc);
  await world.terminal.ok(`${world.bin}/cw harden npm`);
});

test('logging out and in again goes through the vault', async () => {
  await world.terminal.ok(`npm logout --registry ${secure.url}/team/`);
  expect(secure.seen.at(-1)).toMatchObject({ method: 'DELETE', url: `/team/-/user/token/${SECURE_TOKEN}` });
  expect((await harness.sh(`npm whoami --registry ${secure.url}/team/`)).stderr).toContain('ENEEDAUTH');

  await world.terminal.ok(`npm login --registry ${secure.url}/new/ --no-browser`);
  expect(world.filesHolding('npm_fakeTokenFromLogin')).toEqual([]);
  await harness.ok(`npm whoami --registry ${secure.url}/new/`);
  expect(secure.seen.at(-1)?.headers.authorization).toBe('Bearer npm_fakeTokenFromLogin');

  const second = await register('second');
  await world.terminal.ok(`npm config set //127.0.0.1:4873/:_authToken '${second}'`);
  expect(holdsSecret(world.read('.npmrc'), second)).toBe(false);
  expect(await harness.ok('npm whoami')).toBe('second');

  await world.terminal.ok('cw unharden npm');
  expect(world.read('.npmrc')).not.toMatch(/cwph|CmdWarden|\/team\//);
  expect(await world.terminal.ok([realNpm, 'whoami'])).toBe('second');
});
