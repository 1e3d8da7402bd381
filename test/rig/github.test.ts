import { beforeAll, describe, expect, test } from '@jest/globals';
import { type World, worlds } from '.';

describe.each(['new', 'old'] as const)('the loopback GitHub with the %s gh and git', (age) => {
  const startWorld = worlds('all');
  let world: World;
  const ok = (command: string, options = {}) => world.terminal.ok(command, options);

  beforeAll(async () => {
    world = await startWorld({ gh: age, git: age });
    world.login();
    await world.clone({ push: true });
  });

  test('knows the account of a token, and refuses any other', async () => {
    expect(await ok('gh api user --jq .login')).toBe('tester');
    expect(await ok('gh auth status 2>&1')).toContain('tester');
    expect(world.github.received({ path: '/user' })[0]).toMatchObject({
      method: 'GET',
      host: 'api.github.com',
      credential: world.github.token,
    });
    const refused = await world.terminal.sh('gh api user', { env: { GH_TOKEN: 'wrong' } });
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('Bad credentials') });
  });

  test('creates, lists, shows and merges a pull request', async () => {
    const url = await ok('gh pr create -t "A title" -b "A body"');
    expect(world.github.pullRequests).toMatchObject([{ title: 'A title', headRefName: 'feature', author: 'tester' }]);
    expect(url).toBe(`https://github.com/acme/widgets/pull/${world.github.pullRequests[0].number}`);
    expect(world.github.received({ operation: 'PullRequestCreate' })).toHaveLength(1);
    expect(await ok('gh pr list')).toContain('A title');
    expect(await ok('gh pr view')).toContain('A body');
    await ok('gh pr comment -b Fine && gh pr merge --squash');
    expect(world.github.comments).toMatchObject([{ body: 'Fine' }]);
    expect(world.github.pullRequests[0].state).toBe('MERGED');
    expect(await ok('gh pr list')).toBe('');
  });

  test('creates, lists and closes an issue', async () => {
    const url = await ok('gh issue create -t Broken -b Badly');
    expect(await ok('gh issue list')).toContain('Broken');
    expect(await ok(`gh issue view ${url}`)).toContain('Badly');
    await ok(`gh issue close ${url}`);
    expect(world.github.issues).toMatchObject([{ title: 'Broken', state: 'CLOSED' }]);
  });

  test('shows, lists, clones and deletes a repository', async () => {
    world.github.addRepository('acme/spare');
    expect(await ok('gh repo view acme/spare')).toContain('# acme/spare');
    expect(await ok('gh repo list acme')).toContain('acme/spare');
    expect(await ok('gh repo clone acme/spare ~/spare && cat ~/spare/README.md')).toBe('# acme/spare');
    await ok('gh repo delete acme/spare --yes');
    expect(world.github.repositories.has('acme/spare')).toBe(false);
  });

  test('creates and deletes a ref over REST', async () => {
    const refs = () => world.github.repository('acme/widgets').refs();
    await ok(`gh api repos/acme/widgets/git/refs -f ref=refs/heads/made -f sha=${refs()['refs/heads/main']}`);
    expect(refs()).toHaveProperty(['refs/heads/made']);
    await ok('gh api -X DELETE repos/acme/widgets/git/refs/heads/made');
    expect(refs()).not.toHaveProperty(['refs/heads/made']);
  });

  test('takes a release asset, and serves it from another host', async () => {
    await ok('gh release create v1 feature.txt -n Notes && gh release download v1 -D ~/downloads');
    expect(world.read('downloads/feature.txt')).toBe('feature\n');
    expect(await ok('gh release list')).toContain('v1');
    expect(world.github.received({ host: 'uploads.github.com' })).toHaveLength(1);
    expect(world.github.received({ host: new URL(world.github.storageOrigin).host })).toMatchObject([
      { credential: null },
    ]);
  });

  test('demands a login for a private repository and for every push', async () => {
    world.github.addRepository('acme/open', { isPrivate: false });
    const anonymous = (command: string) => world.terminal.sh(command, { env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
    expect((await anonymous('git ls-remote origin')).stderr).toContain('could not read Username');
    expect((await anonymous(`git clone ${world.github.cloneUrl('acme/open')} ~/open`)).status).toBe(0);
    expect((await anonymous('git -C ~/open push origin main:other')).stderr).toContain('could not read Username');
  });

  test('serves a partial clone', async () => {
    await ok(`git clone -n --filter=blob:none ${world.github.cloneUrl()} ~/partial`);
    expect(await ok('git -C ~/partial rev-list --objects --missing=print HEAD')).toMatch(/^\?/m);
    expect(await ok('git -C ~/partial show HEAD:README.md')).toBe('# acme/widgets');
  });

  test('stores and serves LFS objects', async () => {
    await ok(
      'git lfs install && git lfs track "*.bin" && echo large > a.bin && git add . && git commit -m Large && git push',
    );
    expect([...world.github.lfsObjects.values()].map(String)).toEqual(['large\n']);
    expect(await ok(`git clone -b feature ${world.github.cloneUrl()} ~/lfs && cat ~/lfs/a.bin`)).toBe('large');
  });

  test.each(['ghe.example.com', 'github.localhost', 'localhost'])('serves %s too', async (name) => {
    const github = await world.network.addHost(name);
    world.login(github);
    await ok(`git clone ${github.cloneUrl()} ~/${name}`);
    // The new gh finds no stored login for a host with a port.
    const env = name === 'localhost' ? { GH_ENTERPRISE_TOKEN: github.token } : {};
    await ok(`gh pr create -R ${github.host}/acme/widgets -t T -b B -H feature -B main`, { env });
    expect(github.pullRequests).toHaveLength(1);
  });

  test('logs in by the device flow and by a token', async () => {
    const env = { GH_CONFIG_DIR: world.path('other-gh'), BROWSER: 'true' };
    world.github.deviceAccount = 'second';
    await ok('gh auth login -h github.com --web', { env });
    expect(await ok('gh api user --jq .login', { env })).toBe('second');
    await ok('gh auth login -h github.com --with-token', { env, input: world.github.addAccount('third') });
    expect(await ok('gh api user --jq .login', { env })).toBe('third');
  });

  test('lets a test override a route for a while', async () => {
    const restore = world.github.route({ path: '/user' }, ({ credential }) => ({ json: { login: credential } }));
    expect(await ok('gh api user --jq .login')).toBe(world.github.token);
    restore();
    expect(await ok('gh api user --jq .login')).toBe('tester');
    world.github.route({ path: '/gone' }, () => (response) => response.destroy());
    expect((await world.terminal.sh('gh api gone')).stderr).toMatch(/EOF|reset/);
  });

  test('refuses unknown hosts, and can show a bad certificate or go down', async () => {
    const github = await world.network.addHost('git.example.com');
    const failure = async (url: string) => (await world.terminal.sh(`git ls-remote ${url}`)).stderr;
    expect(await failure('https://unknown.example.com/a/b')).toContain('403');
    expect(world.network.proxied.at(-1)).toMatchObject({ target: 'unknown.example.com:443', allowed: false });
    for (const kind of ['untrusted', 'wrong-name'] as const) {
      world.network.setCertificate(github, kind);
      expect(await failure(github.cloneUrl())).toMatch(/certificate/);
    }
    world.network.takeDown(github);
    expect(await failure(github.cloneUrl())).toContain('403');
    expect(github.requests).toEqual([]);
  });
});
