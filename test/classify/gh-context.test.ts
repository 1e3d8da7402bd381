import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Folder } from './support';

let folder;
beforeEach(() => void (folder = new Folder()));
afterEach(() => folder.remove());

describe('aliases', () => {
  const config = [
    '\uFEFF# saved on Windows',
    'aliases:',
    '  prs: pr list',
    '  again: prs',
    '  co: repo delete',
    '  pr: repo delete',
    '  pr land: pr merge --squash',
    '  cs nuke: cs delete',
    '  ship: pr merge $1',
    "  shell: '!gh pr list'",
    '  loop: loop',
    '  cache: repo delete',
    '  dash: pr list',
  ].join('\r\n');

  test.each([
    ['prs --state open', 'read', 'pr list'],
    ['-R a/b again', 'read', 'pr list'],
    ['prs --json a -q env', 'reveal', 'pr list'],
    ['co', 'destructive', 'repo delete'],
    ['pr list', 'read', 'pr list'],
    ['pr land 1', 'write', 'pr merge'],
    ['pr land 1 -d', 'destructive', 'pr merge'],
    ['codespace nuke', 'destructive', 'codespace delete'],
    ["ship '1 --delete-branch'", 'destructive', 'pr merge'],
    ['ship', 'unknown', 'ship'],
    ['shell', 'unknown', 'shell'],
    ['loop', 'unknown', 'loop'],
    ['cache list', 'destructive', 'repo delete'],
    ['dash', 'unknown', 'dash'],
  ])('gh %s is %s', async (line, label, command) => {
    folder.write('.config/gh/config.yml', config);
    folder.write('.local/share/gh/extensions/gh-dash/gh-dash', '');
    expect(await folder.inspect(`gh ${line}`)).toMatchObject({ class: label, command: command.split(' ') });
  });

  test('come from the folder that gh would read, and follow edits', async () => {
    folder.write('xdg/gh/config.yml', 'aliases: {x: pr create}');
    folder.write('own/config.yml', 'aliases: {x: pr list}');
    const env = { XDG_CONFIG_HOME: `${folder.home}/xdg`, GH_CONFIG_DIR: '../own' };
    expect(await folder.classOf('gh x', { ...env, GH_CONFIG_DIR: '' })).toBe('write');
    expect(await folder.classOf('gh x', env)).toBe('read');
    folder.write('own/config.yml', 'aliases: {x: auth token}');
    expect(await folder.classOf('gh x', env)).toBe('reveal');
  });

  test('of a damaged config are unknown, and built-in commands still work', async () => {
    folder.write('.config/gh/config.yml', 'aliases: {co: [');
    expect(await folder.classOf('gh co 1')).toBe('unknown');
    expect(await folder.classOf('gh cache list')).toBe('read');
  });
});

describe('targets', () => {
  const host = 'github.com';
  const here = { host, repo: 'acme/widgets', defaultBranch: 'main' };
  const other = { host, repo: 'other/thing' };
  beforeEach(() => void folder.makeClone());

  test.each([
    ['pr create', {}, { ...here, branches: ['feature'] }],
    ['pr merge 1', {}, { ...here, branches: ['*'] }],
    ['pr close 1', {}, here],
    ['pr close 1 -d', {}, { ...here, branches: ['*'] }],
    ['release create v2', {}, { ...here, branches: ['refs/tags/v2'] }],
    ['pr list -R Other/Thing', { GH_REPO: 'a/b' }, other],
    ['pr list', { GH_REPO: 'other/thing' }, other],
    ['repo edit -d x', { GH_REPO: 'other/thing' }, here],
    ['pr list -R ghe.example/a/b', {}, { host: 'ghe.example', repo: 'a/b' }],
    ['pr list -R a/b', { GH_HOST: 'localhost:8443' }, { host: 'localhost:8443', repo: 'a/b' }],
    ['pr list -R git@github.com:other/thing.git', {}, other],
    ['pr comment https://github.com/other/thing/pull/1 -R a/b', {}, other],
    ['issue edit 1 https://github.com/other/thing/issues/1', {}, { host }],
    ['issue edit 1 --add-sub-issue https://github.com/other/thing/issues/1', {}, { host }],
    ['issue transfer 1 other/thing', {}, { host }],
    ['repo delete other/thing', {}, other],
    ['repo delete thing', {}, { host }],
    ['repo sync other/thing -b dev', {}, { ...other, branches: ['dev'] }],
    ['repo create acme/new', {}, { host }],
    ['repo fork', {}, { host }],
    ['gist create a.txt', {}, { host }],
    ['secret set A', {}, here],
    ['secret set A --org acme', {}, { host }],
    ['secret set A -u', {}, { host }],
    ['auth token -h GHE.example', {}, { host: 'ghe.example' }],
    ['api user', {}, { host }],
    ['api graphql -f query=x', {}, { host }],
    ['api repos/other/thing/issues', {}, other],
    ['api https://api.github.com/repos/other/thing', { GH_HOST: 'ghe.example' }, other],
    ['api repos/a/b --hostname ghe.example', {}, { host: 'ghe.example', repo: 'a/b' }],
    ['api repos/{owner}/{repo}/issues', {}, { host, repo: 'acme/widgets' }],
    ['api repos/:owner/:repo', { GH_REPO: 'other/thing' }, other],
    ['api -X PUT repos/other/thing/contents/a -f branch=dev', {}, { ...other, branches: ['dev'] }],
    ['api -X PUT repos/other/thing/contents/a -F branch={branch}', {}, { ...other, branches: ['*'] }],
    ['dash', {}, {}],
  ])('gh %s with %j', async (line, env, expected) => {
    const target = await folder.targetOf(`gh ${line}`, env);
    expect(target).toEqual(expected);
  });

  test("follow gh's order of remotes", async () => {
    folder.git('remote add aaa https://github.com/a/a', 'remote add upstream git@github.com:other/thing.git');
    expect(await folder.targetOf('gh pr list')).toEqual(other);
    folder.git('config remote.origin.gh-resolved base');
    expect(await folder.targetOf('gh pr list')).toEqual(here);
    folder.git('config remote.origin.gh-resolved Third/One');
    expect(await folder.targetOf('gh pr list')).toEqual({ host, repo: 'third/one' });
  });

  test('name no repository when a better remote might be the one', async () => {
    folder.git('remote add upstream work-alias:other/thing');
    expect(await folder.targetOf('gh pr create')).toEqual({ host, branches: ['feature'] });
  });

  test('default to the only host with a login', async () => {
    folder.write('.config/gh/hosts.yml', 'ghe.example:\n  user: tester\n');
    expect(await folder.targetOf('gh api user')).toEqual({ host: 'ghe.example' });
  });
});
