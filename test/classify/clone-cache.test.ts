import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { bothGits, Folder } from './support';

const here = { host: 'github.com', repo: 'acme/widgets', defaultBranch: 'main' };
const moved = { host: 'github.com', repo: 'moved/widgets', defaultBranch: 'main' };
const MOVE = '[url "https://github.com/moved/"]\ninsteadOf = https://github.com/Acme/\n';

describe.each(bothGits)('the target of a read, with the %s', (_, git) => {
  let folder, log;
  beforeEach(() => {
    folder = new Folder(git).makeClone();
    log = join(folder.home, 'started');
    folder.realGit = folder.write('counting-git', `#!/bin/sh\necho >> '${log}'\nexec '${git}' "$@"\n`, 0o755);
  });
  afterEach(() => folder.remove());

  async function startsGit(line) {
    rmSync(log, { force: true });
    await folder.targetOf(line);
    return existsSync(log);
  }
  async function warm() {
    for (let tries = 0; await startsGit('git fetch'); tries++) expect(tries).toBeLessThan(50);
  }
  const config = () => readFileSync(join(folder.cwd, '.git/config'), 'utf8');

  test('follows each change at once', async () => {
    folder.env = { ...folder.env, GIT_CONFIG_NOSYSTEM: '0', GIT_CONFIG_SYSTEM: join(folder.home, 'system') };
    folder.write('.gitconfig', '[include]\npath = outer\n[includeIf "onbranch:main"]\npath = ~/on-main\n');
    folder.write('outer', '[include]\npath = inner\n');
    folder.write('on-main', MOVE);
    const changes = [
      ...['inner', 'system', '.config/git/config'].flatMap((file) => [
        [() => folder.write(file, MOVE), moved],
        [() => rmSync(join(folder.home, file)), here],
      ]),
      [() => folder.git('checkout -q main'), moved],
      [() => folder.git('checkout -q feature'), here],
      [() => folder.git('remote set-url origin https://github.com/moved/widgets'), moved],
      [() => folder.write('work/.git/config', config().replace('moved', 'other')), { ...here, repo: 'other/widgets' }],
      [() => folder.git('remote set-head origin -d'), { host: 'github.com', repo: 'other/widgets' }],
    ];
    for (const [change, target] of changes) {
      await warm();
      change();
      expect(await folder.targetOf('git fetch')).toEqual(target);
      expect(await folder.targetOf('gh pr list')).toEqual(target);
    }
  });

  test('sees a variable, and a new repository nearer by, from a linked worktree', async () => {
    folder.git('worktree add -q ../linked');
    folder.cwd = join(folder.write('linked/sub/file', ''), '..');
    await warm();
    expect(await folder.targetOf('git fetch')).toEqual(here);
    expect(await folder.targetOf('git fetch', { GIT_CONFIG_GLOBAL: folder.write('other', MOVE) })).toEqual(moved);
    folder.git('remote set-url origin https://github.com/moved/widgets');
    expect(await folder.targetOf('git fetch')).toEqual(moved);
    await warm();
    folder.git('init -q');
    expect(await folder.targetOf('git fetch')).toEqual({});
  });

  test('is the only one that is kept', async () => {
    await warm();
    expect(await startsGit('gh pr list')).toBe(false);
    for (const line of ['git push', 'git push -n', 'gh pr close 1']) expect(await startsGit(line)).toBe(true);
  });
});
