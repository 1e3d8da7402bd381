import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import {
  askFormerHelpers,
  eraseFromFormerHelper,
  formatCredential,
  parseCredential,
} from '../../src/logins/git-helpers';
import { vaultLogins } from '../../src/logins/login-list';
import { tools } from '../rig/tools';
import { HOSTS, hostsWith, put, scratch, script } from './scratch';

const STORE = '[credential]\n\thelper = store\n';
const GH_HELPER = `[credential "https://github.com"]\n\thelper =\n\thelper = !${tools.gh} auth git-credential\n`;

function fill(world, url, git = tools.git) {
  return parseCredential(world.run(git, ['credential', 'fill'], { input: `url=${url}\n` }).stdout).password;
}

const answering = (password) => `echo username=u; echo password=${password}`;

/** A helper of a keyring's name that holds one password for git.example, and does nothing while `locked` exists. */
function keyringHelper(world, password) {
  put(world.at('ring'), `username=u\npassword=${password}\n`);
  const actions =
    'get) cat ~/ring;; store) echo "$input" | grep -E "^(username|password)=" >~/ring;; erase) : >~/ring;;';
  script(
    join(world.programs, 'git-credential-libsecret'),
    `input=$(cat); [ -e ~/locked ] && exit 1\necho "$input" | grep -qx host=git.example && case $1 in ${actions} esac`,
  );
}

test('the files of the store helper move into the vault and come back byte for byte', async () => {
  const world = scratch({
    '.gitconfig': `${STORE}\thelper = store --file \\"$HOME/my creds\\"\n`,
    '.git-credentials':
      'https://me%40x:pw%2fone@Git.Example:443\r\nsmtp://me:mail@mail.example\n\nhttps://other:pwtwo@git.example\n',
    '.config/git/credentials': 'http://dev:pwthree@localhost%3a8080/a/b.git\nhttps://other:pwstale@git.example\n',
    'my creds': 'https://pwfour:x-oauth-basic@github.com',
  });
  const before = world.tree();
  const report = await world.harden(['git']);
  expect(world.logins()).toEqual([
    'git http://dev@localhost:8080* pwthree',
    'git https://me@x@git.example* pw/one',
    'git https://other@git.example pwtwo',
    'git https://x-access-token@github.com* pwfour',
  ]);
  expect(JSON.stringify([world.tree(), report])).not.toMatch(/pw(%2f|two|three|four|stale)/);
  expect(world.read('.git-credentials')).toBe('smtp://me:mail@mail.example\n\n');
  await world.unharden(['git']);
  expect(world.tree()).toEqual(before);
});

describe.each([tools.git, tools.oldGit])('with %s', (git) => {
  test.each([
    ['~/.gitconfig', { '.gitconfig': `${STORE}${GH_HELPER}[include]\n\tpath = more`, '.config/git/config': STORE }],
    ['only an XDG config', { '.config/git/config': `${GH_HELPER}[include]\n\tpath = ~/more\n` }],
    ['no global config', {}],
  ])("CmdWarden's helper is the only one asked, given %s", async (_, files) => {
    const world = scratch({ ...files, more: '[credential]\n\thelper = ~/spy\n' }, { git, name: `a "b's" \\ #c` });
    put(world.env.GIT_CONFIG_SYSTEM, `[credential]\n\thelper = ${script(world.at('spy'), answering('spy'))}\n`);
    script(join(world.context.build.dir, 'cw-runner'), answering('${0##*/}'));
    const before = world.tree();
    await world.harden(['git']);
    expect(fill(world, 'https://github.com', git)).toBe('git-credential-cmdwarden');
    expect(fs.existsSync(world.at('.gitconfig'))).toBe(!('.config/git/config' in files) || '.gitconfig' in files);
    await world.unharden(['git']);
    expect(world.tree()).toEqual(before);
  });

  test('the displaced helpers are asked as git would ask them, with no prompt', async () => {
    const world = scratch({}, { git });
    const minting = script(world.at('mint'), answering('minted'));
    const scoped = `[credential "https://mint.example"]\n\thelper =\n\thelper = ${minting}\n`;
    put(world.at('.gitconfig'), STORE + scoped);
    await world.harden(['git']);
    put(world.at('.git-credentials'), 'https://u:late@late.example\nhttps://u:cleared@mint.example\n');
    const env = { ...world.env, GIT_ASKPASS: script(world.at('askpass'), 'echo typed') };
    const ask = (host) => askFormerHelpers(world.context.vault, git, env, { protocol: 'https', host });
    expect(await ask('mint.example')).toMatchObject({ password: 'minted', refreshes: true });
    expect(await ask('unknown.example')).toBeUndefined();
    const late = await ask('late.example');
    expect(late).toMatchObject({ username: 'u', password: 'late', refreshes: false });
    await eraseFromFormerHelper(git, env, late.source, { protocol: 'https', host: 'late.example', ...late });
    expect(world.read('.git-credentials')).toBe('https://u:cleared@mint.example\n');
  });
});

test('what `git config` wrote into the block stays, and a later helper is displaced again', async () => {
  const world = scratch({ '.gitconfig': '[user]\n\tname = T\n' });
  await world.harden(['git']);
  const config = (...args) => world.run(tools.git, ['config', '--global', ...args]).stdout;
  config('credential.useHttpPath', 'true');
  config('--add', 'credential.helper', 'store');
  expect((await world.harden(['git'])).changes).toEqual(["made CmdWarden git's credential helper in ~/.gitconfig"]);
  expect(config('credential.helper')).toContain('git-credential-cmdwarden');
  await world.unharden(['git']);
  expect(config('--list')).toBe('user.name=T\ncredential.usehttppath=true\ncredential.helper=store\n');
});

test('a renewed and a new login go back to the store', async () => {
  const world = scratch({ '.gitconfig': STORE, '.git-credentials': 'https://u:old@git.example\n' });
  await world.harden(['git']);
  const [login] = vaultLogins(world.context.vault, 'git');
  const added = { ...login, host: 'new.example:8443', secret: 'added', source: 'new' };
  world.context.vault.replaceLogins('git', [{ ...login, secret: 'p@ss/é:%' }, added]);
  await world.unharden(['git']);
  expect([fill(world, 'https://git.example'), fill(world, 'https://new.example:8443')]).toEqual(['p@ss/é:%', 'added']);
  expect(world.read('.git-credentials')).not.toContain('old');
});

test('a new login stays in the vault when git has no store, and is not written as plain text', async () => {
  const world = scratch();
  await world.harden(['git']);
  const login = { tool: 'git', protocol: 'https', host: 'git.example', account: 'u', active: true };
  world.context.vault.replaceLogins('git', [{ ...login, source: 'new', secret: 'added' }]);
  expect((await world.unharden(['git'])).warnings.join()).toContain('stays in the vault');
  expect([world.tree(), world.logins()]).toEqual([{}, ['git https://u@git.example* added']]);
});

test("a keyring helper's login moves for a known host, and goes back only to that helper", async () => {
  const world = scratch({ '.gitconfig': '[credential "https://git.example"]\n\thelper = libsecret\n' });
  keyringHelper(world, 'ringed');
  await world.harden(['git']);
  expect([world.read('ring'), world.logins()]).toEqual(['', ['git https://u@git.example* ringed']]);
  put(world.at('locked'), '');
  await expect(world.unharden(['git'])).rejects.toMatchObject({ code: 'CW_KEYRING' });
  expect(JSON.stringify(world.tree())).not.toContain('ringed');
  fs.rmSync(world.at('locked'));
  await world.unharden(['git']);
  expect(fill(world, 'https://git.example')).toBe('ringed');
});

test.each([
  ['git gets its password from gh', { '.gitconfig': GH_HELPER }],
  ['~/.git-credentials holds the same token as gh', { '.git-credentials': 'https://tester:gho_one@github.com\n' }],
])('hardening gh takes git in when %s', async (why, files) => {
  const world = scratch({ [HOSTS]: hostsWith('gho_one'), ...files });
  expect(await world.harden(['gh'])).toMatchObject({
    tools: ['gh', 'git'],
    changes: expect.arrayContaining([`hardened git too, because ${why}`]),
  });
  expect(JSON.stringify(world.tree())).not.toContain('gho_');
  expect((await world.unharden(['git'])).warnings.join()).toContain(why);
});

test("unhardening gh leaves git's shim and gives git its gh helper back", async () => {
  const world = scratch({
    [HOSTS]: hostsWith('gho_one'),
    '.gitconfig': GH_HELPER,
    '.config/gh/config.yml': 'version: "1"\n',
  });
  await world.harden(['gh', 'git']);
  await world.unharden(['gh']);
  expect(fs.readdirSync(world.paths.bin).sort()).toEqual(['cmdwarden', 'cw', 'git', 'git-credential-cmdwarden']);
  expect(world.run('bash', ['-lc', 'git']).stdout).toBe('shim git\n');
  const answer = await askFormerHelpers(world.context.vault, tools.git, world.env, {
    protocol: 'https',
    host: 'github.com',
  });
  expect(answer).toMatchObject({ password: 'gho_one', refreshes: true });
});

test('harden names what stays exposed, without its value', async () => {
  const world = scratch({
    '.netrc': 'machine git.example login u password hidden\n',
    '.gitconfig':
      '[url "https://u:hidden@a.example/"]\n\tinsteadOf = a:\n[http]\n\textraHeader = Authorization: Bearer hidden\n',
  });
  world.run(tools.git, ['init']);
  world.run(tools.git, ['remote', 'add', 'origin', 'https://u:hidden@git.example/a.git']);
  const text = (await world.harden(['git'])).warnings.join('\n');
  for (const place of ['~/.netrc', '.insteadof', 'http.extraheader', 'remote.origin.url', 'SSH'])
    expect(text).toContain(place);
  expect(text).not.toContain('hidden');
});

test('the credential protocol ends at a blank line, and a value cannot add a field', () => {
  expect(parseCredential('host=a\r\npassword=b=c\r\n\r\nhost=d\n')).toEqual({ host: 'a', password: 'b=c' });
  expect(formatCredential({ host: 'a', path: undefined, username: '' })).toBe('host=a\nusername=\n');
  expect(() => formatCredential({ path: 'x\nhost=other' })).toThrow('line break');
});
