import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { adoptGhLogins, writeGhConfig } from '../../src/logins/gh-config';
import { hostsPath, loginsInFile, openGhFile } from '../../src/logins/gh-files';
import { tools } from '../rig/tools';
import { HOSTS, hostsWith, put, scratch, treeOf } from './scratch';

const LEGACY = 'github.com:\n    oauth_token: gho_one\n    user: tester\n    git_protocol: ssh\n';
const SEVERAL = `# my hosts
GitHub.com:
  users:
    tester:
      oauth_token: gho_one
    007:
      oauth_token: "gho_two"
  # the active account
  oauth_token: gho_one
  user: tester # me

ghe.example:8443:
  user: worker
  oauth_token: gho_three
github.localhost:
  user: local
  oauth_token: gho_four
`;

const tokenOf = (world, gh, ...args) => world.run(gh, ['auth', 'token', ...args]).stdout.trim();
const everything = (world) => JSON.stringify([world.tree(), treeOf(world.paths.root)]);

test.each([
  ['plain', SEVERAL],
  ['CRLF and a BOM', `\uFEFF${SEVERAL.replaceAll('\n', '\r\n')}`],
])('several hosts and accounts move out of a hosts.yml (%s) and come back byte for byte', async (_, hosts) => {
  const world = scratch({ [HOSTS]: hosts });
  const before = world.tree();
  const report = await world.harden(['gh']);
  expect(world.logins()).toEqual([
    'gh http://local@github.localhost* gho_four',
    'gh https://007@github.com gho_two',
    'gh https://tester@github.com* gho_one',
    'gh https://worker@ghe.example:8443* gho_three',
  ]);
  expect(everything(world) + JSON.stringify(report)).not.toContain('gho_');
  const stripped = world.read(HOSTS);
  for (const comment of ['# my hosts', '# the active account', '# me']) expect(stripped).toContain(comment);
  expect([stripped[0], /[^\r]\n/.test(stripped)]).toEqual([hosts[0], !hosts.includes('\r')]);
  await world.unharden(['gh']);
  expect(world.tree()).toEqual(before);
  expect(world.logins()).toEqual([]);
});

describe.each([
  ['new', tools.gh],
  ['old', tools.oldGh],
])('the %s gh', (_, gh) => {
  test('still runs by its full path after harden, with no token', async () => {
    const world = scratch({ [HOSTS]: LEGACY, '.config/gh/config.yml': '# mine\neditor: vi\n' }, { gh });
    await world.harden(['gh']);
    expect(tokenOf(world, gh)).toBe('');
    expect(world.run(gh, ['config', 'get', '-h', 'github.com', 'git_protocol']).stdout).toBe('ssh\n');
    expect(world.run(gh, ['config', 'set', 'pager', 'less']).status).toBe(0);
    await world.unharden(['gh']);
    expect(world.read('.config/gh/config.yml')).toBe('# mine\neditor: vi\npager: less\n');
    expect(tokenOf(world, gh)).toBe('gho_one');
  });

  test('takes a private config as it is, with the settings and none of the tokens', async () => {
    const hosts = `# oauth_token: gho_old\n${LEGACY}other.example:\n    oauth_token: gho_other\n    user: other\n`;
    const config = 'editor:\naliases:\n    co: pr checkout\n    two: "!echo a\\necho b"\nhttp_unix_socket: /theirs\n';
    const world = scratch({ [HOSTS]: hosts, '.config/gh/config.yml': config });
    const [from, to] = [world.at('.config/gh'), join(world.root, 'private')];
    const logins = loginsInFile(await openGhFile(hostsPath(from))).slice(0, 1);
    const ask = (...args) => world.run(gh, args, { env: { GH_CONFIG_DIR: to } }).stdout.trim();
    const socket = join(world.root, 'run.sock');
    for (const tokenFor of [undefined, () => 'placeholder']) {
      await writeGhConfig(from, to, { socket, logins, tokenFor });
      const written = treeOf(to);
      expect(JSON.stringify(written)).not.toMatch(/gho_|other/);
      expect(ask('auth', 'token')).toBe(tokenFor?.() ?? '');
      expect(ask('config', 'get', 'http_unix_socket')).toBe(socket);
      expect(ask('config', 'get', '-h', 'github.com', 'git_protocol')).toBe('ssh');
      expect(ask('two')).toBe('a\nb');
      expect(treeOf(to)).toEqual(written);
    }
  });
});

async function inPrivateDir(world, change) {
  const { vault } = world.context;
  const dir = join(world.root, 'private');
  const secrets = vault.logins().map((login) => vault.secretOf(login));
  const tokenFor = (login) => `cw_${secrets.indexOf(vault.secretOf(login))}`;
  await writeGhConfig(world.at('.config/gh'), dir, { socket: join(dir, 'none'), logins: vault.logins(), tokenFor });
  change(dir, (...args) => world.run(tools.gh, ['auth', ...args], { env: { GH_CONFIG_DIR: dir } }));
  return adoptGhLogins(world.context, dir, (token) => secrets[token.replace('cw_', '')] ?? token);
}

test('a switch, a logout and a new login reach the vault, and unharden writes the current ones back', async () => {
  const world = scratch({ [HOSTS]: SEVERAL.replace('GitHub', 'github') });
  await world.harden(['gh']);
  const lines = await inPrivateDir(world, (dir, auth) => {
    auth('switch', '-h', 'github.com', '-u', '007');
    auth('logout', '-h', 'github.localhost');
    fs.appendFileSync(
      join(dir, 'hosts.yml'),
      'new.example:\n  user: fresh\n  git_protocol: ssh\n  oauth_token: gho_new\n',
    );
  });
  expect(lines).toEqual([
    'stored the login of fresh on new.example in the vault',
    'removed the login of local on github.localhost from the vault',
    'made 007 the active account on github.com',
  ]);
  expect(everything(world)).not.toMatch(/gho_|cw_\d/);
  await world.unharden(['gh']);
  expect(tokenOf(world, tools.gh)).toBe('gho_two');
  expect(tokenOf(world, tools.gh, '-u', 'tester')).toBe('gho_one');
  expect(tokenOf(world, tools.gh, '-h', 'new.example')).toBe('gho_new');
  expect(world.read(HOSTS)).toMatch(/^# my hosts[^]*git_protocol: ssh/);
  expect(world.read(HOSTS)).not.toContain('localhost');
});

test('a token that came back is swept up by harden, and is not overwritten by unharden', async () => {
  const world = scratch({ [HOSTS]: hostsWith('gho_one') });
  await world.harden(['gh']);
  put(world.at(HOSTS), hostsWith('gho_two'));
  await world.harden(['gh']);
  expect(world.logins()).toEqual(['gh https://tester@github.com* gho_two']);
  expect(everything(world)).not.toContain('gho_');
  put(world.at(HOSTS), hostsWith('gho_three', 'second'));
  await world.unharden(['gh']);
  expect([tokenOf(world, tools.gh), tokenOf(world, tools.gh, '-u', 'tester')]).toEqual(['gho_three', 'gho_two']);
});

test('a gh auth command does not drop a token that the real gh stored since harden', async () => {
  const world = scratch({ [HOSTS]: hostsWith('gho_one') });
  await world.harden(['gh']);
  put(world.at(HOSTS), hostsWith('gho_two'));
  expect(await inPrivateDir(world, () => {})).toEqual([]);
  expect(tokenOf(world, tools.gh)).toBe('gho_two');
});

test('--keep-login copies the token, and the stock file follows a later login', async () => {
  const world = scratch({ [HOSTS]: hostsWith('gho_one'), '.config/gh/config.yml': 'version: "1"\n' });
  await world.harden(['gh'], true);
  expect(world.logins()).toEqual(['gh https://tester@github.com* gho_one']);
  expect(world.read(HOSTS)).toBe(hostsWith('gho_one'));
  await inPrivateDir(world, (dir) => put(join(dir, 'hosts.yml'), hostsWith('gho_two')));
  await world.unharden(['gh']);
  expect(world.read(HOSTS)).toBe(hostsWith('gho_two'));
});

test('a token variable is taken only for a host with no login, and is never dropped', async () => {
  const env = { GH_TOKEN: 'gho_cloud', GH_ENTERPRISE_TOKEN: 'gho_work', GH_HOST: 'GHE.example' };
  const world = scratch({ [HOSTS]: hostsWith('gho_one') }, { env });
  const { warnings } = await world.harden(['gh']);
  expect(world.logins()).toEqual([
    'gh https://tester@github.com* gho_one',
    'gh https://x-access-token@ghe.example* gho_work',
  ]);
  expect(warnings.join()).toMatch(/GH_TOKEN is set.*GH_ENTERPRISE_TOKEN is set/);
  for (const name of Object.keys(env)) delete world.env[name];
  await world.unharden(['gh']);
  expect(tokenOf(world, tools.gh, '-h', 'ghe.example')).toBe('gho_work');
});

test.each([
  ['CW_USAGE', 'no pack for nosuch', ['gh', 'nosuch'], () => {}],
  [
    'CW_NO_TOOL',
    'gh is not on PATH',
    ['git', 'gh'],
    (world) => (fs.rmSync(join(world.programs, 'gh')), (world.env.PATH = world.programs)),
  ],
  [
    'CW_CONFIG',
    'hosts.yml is not a YAML mapping',
    ['gh'],
    (world) => put(world.at(HOSTS), 'a:\n  oauth_token: gho_x: [\n'),
  ],
  ['CW_CONFIG', 'config.yml is not a YAML mapping', ['gh'], (world) => put(world.at('.config/gh/config.yml'), '- a\n')],
  ['CW_CONFIG', 'git cannot read', ['gh', 'git'], (world) => put(world.at('.gitconfig'), '[broken\n')],
  ['CW_KEYRING', 'tester on github.com', ['gh'], (world) => put(world.at(HOSTS), 'github.com:\n  user: tester\n')],
  ['CW_USAGE', 'holds other programs', ['gh'], (world) => put(join(world.paths.bin, 'gh'), 'theirs')],
  ['CW_STORAGE', 'read-only', ['gh'], (world) => fs.chmodSync(world.at(HOSTS), 0o400)],
])('%s (%s) comes before anything changes', async (code, text, names, prepare) => {
  const world = scratch({ [HOSTS]: hostsWith('gho_one') });
  prepare(world);
  const before = everything(world);
  const error = await world.harden(names).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringContaining(text) });
  expect(error.text).not.toContain('gho_');
  expect(everything(world)).toBe(before);
});
