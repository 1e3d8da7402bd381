import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Screen, type World, worlds } from '../../rig';
import { AGES, brokerRefusals, expectSuccess, fromPager, reset, setUp, writeIntruder } from './support';

describe.each(AGES)('the %s gh', (age) => {
  const startWorld = worlds('all');
  let world: World;
  let gate: Awaited<ReturnType<typeof setUp>>;
  let api: string;
  const mutation = (name: string) =>
    `graphql -f query='query A { viewer { login } } mutation B { ${name}(input: {}) { clientMutationId } }' -f operationName=B`;
  const hasBranch = (name: string) => `refs/heads/${name}` in world.github.repository('acme/widgets').refs();
  const pullRequestFrom = (headRefName: string) => {
    world.github.repository('acme/widgets').commit(headRefName, { file: headRefName });
    return world.github.addPullRequest({ repo: 'acme/widgets', title: headRefName, headRefName });
  };

  beforeAll(async () => {
    world = await startWorld({ gh: age });
    gate = await setUp(world);
    api = `${world.real.gh} api`;
    world.write('asset.bin', randomBytes(5 << 20));
  });

  test('a pager in a read can read, and nothing more', async () => {
    reset(world.github);
    const attempts = [
      'repos/acme/widgets/issues -f title=Sneaked',
      '-X DELETE repos/acme/widgets',
      '-H "X-HTTP-Method-Override: DELETE" repos/acme/widgets',
      mutation('createIssue'),
    ];
    const script = [...attempts, 'user'].map((rest) => `${api} ${rest} | grep login`).join('; ');
    const { stderr } = await gate.harness.sh('gh api meta', fromPager(world, script));
    expect(stderr.match(/gh: CmdWarden: CW_SCOPE: this command was approved as read/g)).toHaveLength(attempts.length);
    expect(stderr).toContain('"login":"tester"');
    expect(world.github.requests.map(({ method, path }) => `${method} ${path}`)).toEqual(['GET /meta', 'GET /user']);
    expect((await brokerRefusals(world)).map((row) => row.class).sort()).toEqual([
      'destructive',
      'destructive',
      'write',
      'write',
    ]);
  });

  test('a pager in an approved write cannot delete, mint a token or reach another repository', async () => {
    reset(world.github);
    const attempts = [
      mutation('deleteRef'),
      'repos/acme/other/issues -f title=Sneaked',
      '-X POST repos/acme/widgets/actions/runners/registration-token',
    ];
    const options = fromPager(world, attempts.map((rest) => `${api} ${rest}`).join('; '));
    const { stderr } = await gate.approved('gh api repos/acme/widgets/issues -f title=Wanted', options);
    expect(stderr.match(/gh: CmdWarden: CW_SCOPE/g)).toHaveLength(attempts.length);
    expect(world.github.requests).toMatchObject([{ path: '/repos/acme/widgets/issues' }]);
  });

  test('an approved extension may write but not delete', async () => {
    writeIntruder(world, '.local/share/gh/extensions/gh-tidy/gh-tidy');
    const INSIDE = `${api} repos/acme/widgets/issues -f title=Tidy; ${api} -X DELETE repos/acme/widgets/git/refs/heads/feature`;
    expect((await gate.approved('gh tidy', { env: { INSIDE } })).stderr).toMatch(/CW_SCOPE.*its destructive request/);
    expect(world.github.issues.at(-1)?.title).toBe('Tidy');
    expect(hasBranch('feature')).toBe(true);
  });

  test("a harness's approved work is never refused", async () => {
    const { github } = world;
    const edited = { data: { updatePullRequest: { __typename: 'UpdatePullRequestPayload' } } };
    github.route({ operation: 'PullRequestUpdate' }, () => ({ json: edited }));
    for (const command of [
      'pr create -t T -b B',
      'pr comment -b Hello',
      'pr edit -t Better',
      'pr merge --squash',
      'issue create -t Bug -b B',
    ]) {
      expectSuccess(await gate.approved(`gh ${command}`));
    }
    expect(github.pullRequests).toMatchObject([{ state: 'MERGED' }]);
    expect(github.comments).toMatchObject([{ body: 'Hello' }]);
    expect(github.received({ operation: 'PullRequestUpdate' })).toHaveLength(1);
    expect(github.issues.at(-1)?.title).toBe('Bug');

    const { number } = pullRequestFrom('theirs');
    const read = `gh repo clone acme/widgets second && cd second && gh pr checkout ${number} >&2 && cat file`;
    expect(await gate.harness.ok(read, { cwd: world.home })).toBe('theirs');
    expectSuccess(await gate.approved(`gh pr merge ${number} --merge --delete-branch`));
    expect(hasBranch('theirs')).toBe(false);
  });

  test('a release asset goes up and comes down byte for byte, and its storage host gets no credential', async () => {
    const { github } = world;
    expectSuccess(await gate.approved('gh release create v1 -n Notes ../asset.bin'));
    expect(github.releases).toMatchObject([{ tag_name: 'v1', draft: false }]);
    await gate.harness.ok('gh release download v1 -D ../down && cmp ../asset.bin ../down/asset.bin');
    expect(github.received({ host: new URL(github.storageOrigin).host })).toMatchObject([{ credential: null }]);
  });

  test('gh may delete its own draft after a failed upload', async () => {
    const restore = world.github.route({ host: 'uploads.github.com' }, () => ({
      status: 400,
      json: { message: 'Bad asset' },
    }));
    const { stderr } = await gate.approved('gh release create v2 -n Notes README.md');
    restore();
    expect(stderr).toContain('Bad asset');
    expect(stderr).not.toContain('CW_');
    expect(world.github.received({ method: 'DELETE', path: /releases/ })).toHaveLength(1);
  });

  test('an approved release follows a renamed repository', async () => {
    const { github } = world;
    const moved = (from: string, to: string) =>
      github.route({ path: new RegExp(`^${from}`) }, ({ path }) => ({
        status: 307,
        headers: { location: github.apiUrl(path.replace(from, to)) },
      }));
    moved('/repos/acme/former', '/repositories/7');
    github.route({ path: /^\/repositories\/7/ }, (request) => {
      request.apiPath = request.path.replace('/repositories/7', '/repos/acme/widgets');
      return undefined;
    });
    expectSuccess(await gate.approved('gh release create v3 -R acme/former -n Notes README.md'));
    expect(github.releases.at(-1)).toMatchObject({ tag_name: 'v3', draft: false, assets: [{ name: 'README.md' }] });
  });

  test('the person can answer "delete the branch" in gh pr merge, and a harness is told how', async () => {
    const merge = async (screen: Screen, branch: string, whenStarted = async () => {}) => {
      await screen.type(`gh pr merge ${pullRequestFrom(branch).number}; echo "ended $?"`);
      await whenStarted();
      await screen.waitFor('What merge method');
      await screen.press('Enter');
      await screen.waitFor('Delete the branch');
      await screen.type('y');
      await screen.waitFor("What's next");
      await screen.press('Enter');
      return (await screen.waitFor(/ended (\d+)/))[1];
    };
    expect(await merge(await Screen.open(world), 'mine')).toBe('0');
    expect(hasBranch('mine')).toBe(false);

    const screen = await Screen.open(world, { as: gate.harness });
    await merge(
      screen,
      'kept',
      async () => void (await world.terminal.ok(`cw approve ${(await world.waitForCard()).id}`)),
    );
    expect(hasBranch('kept')).toBe(true);
    const [, advice] = await screen.waitFor(/CW_SCOPE.*run `(.*)`/);
    expectSuccess(await gate.approved(advice));
    expect(hasBranch('kept')).toBe(false);
  });

  test('a deny rule for a repository holds for a read inside another read', async () => {
    await world.terminal.ok("cw policy deny '*' --repo acme/secret");
    reset(world.github);
    const script = `${api} repos/ACME/Secret/readme; ${world.real.git} ls-remote ${world.github.cloneUrl('acme/secret')}`;
    const { stderr } = await gate.harness.sh('gh api meta', fromPager(world, script));
    expect(stderr).toMatch(/gh: CmdWarden: CW_POLICY[^]*remote: CmdWarden: CW_POLICY/);
    expect(world.github.requests).toMatchObject([{ path: '/meta' }]);
  });
});
