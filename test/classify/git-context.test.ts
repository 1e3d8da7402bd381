import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { inspect } from '../../src/classify/inspect';
import { shortRef } from '../../src/git/refs';
import { parseRemoteUrl } from '../../src/git/remote-url';
import { CUT_SHORT, NOT_STARTED, runGit } from '../../src/git/run';
import { bothGits, Folder, words } from './support';

const here = { host: 'github.com', repo: 'acme/widgets', defaultBranch: 'main' };
const fork = { host: 'github.com', repo: 'me/fork' };

describe.each(bothGits)('with the %s', (_, git) => {
  let folder;
  beforeEach(() => void (folder = new Folder(git).makeClone()));
  afterEach(() => folder.remove());

  test.each([
    ['-c alias.st=status st', 'local'],
    ["-c alias.pf='push -f' PF", 'destructive'],
    ["-c alias.p=push -c alias.q='p origin' q +main", 'destructive'],
    [`-c "alias.p=-c remote.origin.mirror pu'sh'" p`, 'destructive'],
    ["-c alias.status='push -f' status", 'local'],
    ["-c alias.whatchanged='push -f' whatchanged", 'destructive'],
    ["-c alias.history='push -f' history", 'destructive'],
    ['-c alias.lfs=status lfs push origin', 'write'],
    ["-c 'alias.x=!git status' x", 'unknown'],
    ['-c alias.x=x x', 'unknown'],
    [`-c "alias.x=status '" x`, 'unknown'],
    ['-c help.autocorrect=immediate psuh', 'unknown'],
    ['-c remote.origin.push=+HEAD:main push', 'destructive'],
    ['-c remote.origin.push=:old push', 'destructive'],
    ['-c remote.origin.push=+HEAD:main push -n', 'read'],
    ["-c 'remote.origin.push=+refs/heads/*:refs/heads/*' push origin main", 'destructive'],
    ["-c 'remote.origin.push=+refs/heads/*:refs/heads/*' push origin main:main", 'write'],
    ['-c remote.other.mirror=true push', 'write'],
    ['-c remote.origin.mirror=off push', 'write'],
    ['-c remote.other.mirror=true -c branch.feature.pushRemote=other push', 'destructive'],
  ])('git %s is %s', async (line, label) => expect(await folder.classOf(`git ${line}`)).toBe(label));

  test('aliases come from files and variables, and yield to programs', async () => {
    folder.git("config alias.up 'pull --rebase'");
    expect(await folder.inspect('git up')).toMatchObject({ class: 'read', command: ['pull'], flags: ['rebase'] });
    const counted = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'alias.up', GIT_CONFIG_VALUE_0: 'push' };
    expect(await folder.classOf('git up', counted)).toBe('write');
    expect(await folder.classOf('git up', { GIT_CONFIG_PARAMETERS: "'alias.up=push -f'" })).toBe('destructive');
    expect(await folder.classOf('git --config-env alias.up=A up', { A: 'credential fill' })).toBe('reveal');
    folder.write('bin/git-up', '', 0o755);
    expect(await folder.classOf('git up')).toBe('unknown');
  });

  test.each([
    ['status', here],
    ['fetch', here],
    ['fetch --all', {}],
    ['push', { ...here, branches: ['feature'] }],
    ['push fork main', { ...fork, branches: ['main'] }],
    ['push --repo fork', { ...fork, branches: ['feature'] }],
    ['-c remote.pushDefault=fork push', { ...fork, branches: ['feature'] }],
    ['-c remote.pushDefault=fork pull', here],
    [
      '-c url.git@github.com:me/fork.pushInsteadOf=https://github.com/Acme/Widgets push',
      { ...fork, branches: ['feature'] },
    ],
    [
      '-c url.https://a.example/.insteadOf=x: -c url.https://b.example/.insteadOf=x:y/ clone x:y/z',
      { host: 'b.example', repo: 'z' },
    ],
    ['-c remote.origin.url=https://github.com/me/fork push', { host: 'github.com', branches: ['feature'] }],
    ['-c submodule.a.url=b push --recurse-submodules=on-demand', { branches: ['*'] }],
    ['push --mirror', { ...here, branches: ['*', 'refs/*'] }],
    ['push origin --all --follow-tags', { ...here, branches: ['*', 'refs/tags/*'] }],
    ['push origin :gone', { ...here, branches: ['gone', 'refs/tags/gone'] }],
    ['push ../elsewhere main', { branches: ['main'] }],
    ['subtree push -P a fork b', { ...fork, branches: ['*'] }],
    ['publish', {}],
  ])('git %s has its target', async (line, expected) => {
    folder.git('remote add fork git@github.com:me/fork.git');
    expect(await folder.targetOf(`git ${line}`)).toEqual(expected);
  });

  test('the target is the repository that -C, --git-dir or GIT_DIR names', async () => {
    folder.git('init ../b', '-C ../b remote add origin https://github.com/me/fork');
    expect(await folder.targetOf('git -C .. -C b fetch')).toEqual(fork);
    expect(await folder.targetOf('git --git-dir ../b/.git fetch')).toEqual(fork);
    expect(await folder.targetOf('git fetch', { GIT_DIR: '../b/.git' })).toEqual(fork);
    expect(await folder.targetOf('git -C .. fetch')).toEqual({});
  });

  test.each([
    'push bare',
    'push bare @',
    'push bare HEAD:main v1',
    'push bare tag v1',
    'push bare heads/main',
    'push bare pointer',
    'push bare HEAD~0:refs/heads/a feature:refs/for/b',
    '-c push.default=upstream -c branch.feature.remote=bare push',
    '-c push.default=upstream push bare feature',
    '-c push.default=upstream push bare HEAD',
    '-c remote.bare.push=HEAD:refs/heads/x push bare',
    "-c 'remote.bare.push=refs/heads/*:refs/heads/me/*' push bare main",
    "-c 'remote.bare.push=refs/heads/*:refs/heads/me/*' push bare HEAD",
  ])('git %s changes the refs that git itself reports', async (line) => {
    folder.git('init --bare ../bare', 'remote add bare ../bare', 'symbolic-ref refs/heads/pointer refs/heads/main');
    const reported = folder.git(`${line} --dry-run --porcelain`).match(/(?<=:)refs\/\S+/g);
    expect((await folder.targetOf(`git ${line}`)).branches.sort()).toEqual(reported.map(shortRef).sort());
  });

  test('runGit starts nothing that the caller or the repository names', async () => {
    const mark = `${folder.home}/mark`;
    const program = folder.write('program', `#!/bin/sh\n: > ${mark}\n`, 0o755);
    folder.git(`config core.fsmonitor ${program}`, `config core.sshCommand ${program}`, 'config protocol.allow always');
    const env = { ...folder.env, GIT_TRACE: mark };
    for (const line of ['status', 'ls-remote host.invalid:a']) await runGit(git, words(line), { cwd: folder.cwd, env });
    expect(existsSync(mark)).toBe(false);
    spawnSync(git, ['status'], { cwd: folder.cwd, env: folder.env });
    expect(existsSync(mark)).toBe(true);
  });

  test('runGit passes input on, and always answers', async () => {
    const { stdout } = await runGit(git, ['stripspace'], { ...folder, input: 'a  \n\n' });
    expect(stdout.toString()).toBe('a\n');
    expect((await runGit(git, ['config', 'no.such'], folder)).status).toBe(1);
    expect((await runGit(git, ['\0'], folder)).status).toBe(NOT_STARTED);
    expect((await runGit(git, ['version'], { cwd: '/nonexistent', env: {} })).status).toBe(NOT_STARTED);
    spawnSync('mkfifo', [`${folder.home}/pipe`]);
    const stuck = await runGit(git, ['config', '--file', '../pipe', '--list'], { ...folder, timeoutMs: 50 });
    expect(stuck.status).toBe(CUT_SHORT);
  });
});

test('built-in local and read commands start no git until their target is wanted', async () => {
  const folder = new Folder();
  const git = folder.write('spy', `#!/bin/sh\n: > ${folder.home}/mark\n`, 0o755);
  const run = (line) => inspect({ ...folder, tool: words(line)[0], args: words(line).slice(1) }, git);
  const inspections = await Promise.all(['git status', 'git fetch', 'git submodule update', 'gh pr list'].map(run));
  expect(existsSync(`${folder.home}/mark`)).toBe(false);
  await inspections[1].target();
  expect(existsSync(`${folder.home}/mark`)).toBe(true);
  folder.remove();
});

test.each([
  ['https://user:pw@GitHub.com:443/Acme/Widgets.git/', 'github.com', 'acme/widgets'],
  ['https://localhost:8443/a/b/c', 'localhost:8443', 'a/b/c'],
  ['https://github.com@evil.example/a/b', 'evil.example', 'a/b'],
  ['https://github.com/a/b/../c//%64', 'github.com', 'a/c/d'],
  ['git@github.com:acme/widgets.git', 'github.com', 'acme/widgets'],
  ['github.com:/acme/widgets', 'github.com', 'acme/widgets'],
  ['git+ssh://git@host.example:22/a/b', 'host.example', 'a/b'],
  ['ssh://git@host.example:2222/a/b', 'host.example:2222', 'a/b'],
  ['ssh://git@ssh.github.com:443/a/b', 'github.com', 'a/b'],
])('%s is on %s', (url, host, repo) => expect(parseRemoteUrl(url)).toEqual({ host, repo }));

test.each([
  'origin',
  '../a:b',
  '/srv/a.git',
  'file:///a/b',
  'C:/a',
  'ext::sh',
  'https://a.example\\@b.example/c',
  'https://a.example',
])('%s names no remote repository', (url) => expect(parseRemoteUrl(url)).toBeUndefined());
