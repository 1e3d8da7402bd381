import { beforeAll, describe, expect, test } from '@jest/globals';
import { Screen, type World, worlds } from '../../rig';
import { cardsShown, expectRefusal, hardened } from './support';

describe.each(['new', 'old'] as const)('with the %s gh and git', (age) => {
  const startWorld = worlds('all');
  let world: World;
  const ok = (line: string, env = {}) => world.terminal.ok(line, { env });
  const hooks = (name: string, hook: string, script: string) => {
    world.write(`${name}/${hook}`, `#!/bin/sh\n${script}\n`, 0o755);
    return `git -c core.hooksPath=${world.path(name)}`;
  };

  beforeAll(async () => {
    world = await hardened(await startWorld({ gh: age, git: age }));
    world.github.addPullRequest({ repo: 'acme/widgets', title: 'An older change', headRefName: 'older' });
    // For the shell aliases below.
    await ok('cw policy allow gh --class unknown');
  });

  test("colour, pager, editor, Ctrl-C and completion are the tool's own", async () => {
    const screen = await Screen.open(world);
    await screen.type('GIT_PAGER=cat git log --oneline -1; GH_PAGER=cat gh pr list');
    await screen.waitFor('An older change');
    const coloured = await screen.text({ colours: true });
    expect(coloured).toContain('\x1b[33m');
    expect(coloured).toContain('\x1b[32m');

    await screen.type('clear; GH_PAGER=less LESS=R gh pr list; echo paged=$?');
    await screen.waitFor('(END)');
    await screen.press('q');
    await screen.waitFor('paged=0');

    const editor = world.write('editor', '#!/bin/sh\n[ -t 0 ] && echo editing && read m && echo "$m" > "$1"\n', 0o755);
    await screen.type(`GIT_EDITOR=${editor} git commit -q --allow-empty; echo edited=$?`);
    await screen.waitFor('editing');
    await screen.type('Typed message');
    await screen.waitFor('edited=0');
    expect(await ok('git log -1 --format=%s')).toBe('Typed message');

    const reached = new Promise<void>((resolve) =>
      world.github.route({ path: '/slow' }, () => new Promise(() => resolve())),
    );
    await screen.type('gh api slow');
    await reached;
    await screen.press('C-c');
    await screen.type('echo stopped=$?');
    await screen.waitFor('stopped=130');

    const zsh = await Screen.open(world, { as: world.launcher('stranger'), shell: ['zsh', '-f'] });
    await zsh.type('autoload compinit; compinit -uD; source <(gh completion -s zsh); compdef _gh gh; echo set=$?');
    await zsh.waitFor('set=0');
    await zsh.press('gh pr chec', 'Tab', 'Tab');
    await zsh.waitFor('checkout');
  });

  test('hooks run, and may call gh or push', async () => {
    const git = hooks('busy', 'post-commit', 'gh pr list > ~/listed && git push -q origin HEAD:hooked');
    hooks('busy', 'pre-push', 'gh api user -q .login > ~/user');
    expect(await world.terminal.sh(`${git} commit -q --allow-empty -m Hooked`)).toMatchObject({ stderr: '' });
    expect(world.read('listed')).toContain('An older change');
    expect(world.read('user')).toBe('tester\n');
    expect(world.github.repository('acme/widgets').refs()['refs/heads/hooked']).toBe(await ok('git rev-parse HEAD'));
    expect((await world.terminal.sh(`${hooks('veto', 'pre-push', 'exit 1')} push`)).status).toBe(1);
  });

  test('signed commits survive pull --rebase', async () => {
    // ssh-keygen needs no agent, and the world's user may have no entry in passwd but this.
    await ok('ssh-keygen -q -t ed25519 -N "" -f ~/key && echo "tester@example.com $(cat ~/key.pub)" > ~/signers');
    const config = [
      'gpg.format ssh',
      'user.signingkey ~/key',
      'commit.gpgsign 1',
      'gpg.ssh.allowedSignersFile ~/signers',
    ];
    await ok(config.map((setting) => `git config ${setting}`).join(' && '));
    world.github.repository('acme/widgets').commit('feature', { 'theirs.txt': 'theirs' });
    await ok('echo mine > mine && git add mine && git commit -qm Mine && git pull -q --rebase && git push -q');
    expect(await ok('cat theirs.txt; git log -1 --format=" %s %G?"')).toBe('theirs Mine G');
  });

  test("config commands see and change the person's own files, also from inside a run", async () => {
    expect(await ok('git config --list')).toBe(await ok(`${world.real.git} config --list`));
    await ok(`gh config set editor nano && gh alias set me 'api user -q .login'`);
    await ok(`gh alias set nested '!gh config set browser lynx; git -c a.b=c config --list'`);
    expect(await ok('gh me')).toBe('tester');
    expect(await ok('gh nested')).toBe(await ok(`${world.real.git} -c a.b=c config --list`));
    expect(world.read('.config/gh/config.yml')).toMatch(/editor: nano[^]*browser: lynx/);
    expect(world.read('.config/gh/config.yml')).not.toContain('.sock');
  });

  test("a caller's own token is the one that is used, and is sealed too", async () => {
    const env = { GH_TOKEN: world.github.addAccount('robot') };
    expect(await ok('gh api user -q .login', env)).toBe('robot');
    expect(await ok(`gh alias set shown '!echo $GH_TOKEN' 2>/dev/null >&2; gh shown`, env)).toMatch(/^cwph/);
    const before = world.github.requests.length;
    await ok('git fetch && gh repo clone acme/widgets ~/robot -- -q', env);
    const used = world.github.requests.slice(before).flatMap(({ credential }) => credential ?? []);
    expect(new Set(used)).toEqual(new Set([env.GH_TOKEN]));

    const git = hooks('deep', 'post-commit', 'gh api user -q .login > ~/deep/user');
    await ok(`gh alias set deep '!${git} commit -q --allow-empty -m Deep' && gh deep`, env);
    expect(world.read('deep/user')).toBe('robot\n');
  });

  test('an environment that outlives its run works through the shims, and gives the real tools nothing', async () => {
    await ok(`gh alias set keep '!export -p > ~/kept' && gh keep`);
    expect(world.read('kept')).toContain('cwph');
    const stale = (line: string) => world.terminal.sh(`unset GIT_SSL_CAINFO; . ~/kept; ${line}`);
    expect((await stale(`${world.real.gh} api user`)).stderr).toContain('CW_RUN_ENDED');
    expect((await stale(`${world.real.git} fetch`)).stderr).toContain('CW_RUN_ENDED');
    expect(await stale('git fetch -q && gh api user -q .login')).toMatchObject({ status: 0, stdout: 'tester\n' });
    world.write('other/config.yml', 'version: "1"\neditor: ed\n');
    expect((await stale('GH_CONFIG_DIR=~/other gh config get editor')).stdout).toBe('ed\n');
  });

  test('none of that showed a card, nor do help and version for a stranger', async () => {
    const stranger = world.launcher('stranger');
    await stranger.ok('git --version && gh --version && gh pr create --help && gh __complete pr ""');
    expect(await cardsShown(world)).toEqual([]);
    expectRefusal(await stranger.sh('gh pr list'), 'CW_NO_GATE');
  });

  test('no spelling hides a write from the gate', async () => {
    const harness = await world.enroll(world.harness());
    const before = world.github.requests.length;
    const lines = ['git -C ../widgets --no-pager push', 'git push origin +feature', 'git push origin :feature'];
    for (const line of [
      ...lines,
      'gh api --method=DELETE repos/acme/widgets',
      'gh api repos/acme/widgets/issues -f a=b',
    ])
      expectRefusal(await harness.sh(line), 'CW_NO_GATE');
    expect(world.github.requests).toHaveLength(before);
  });
});
