import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { type World, worlds } from '../../rig';
import { AGES, brokerRefusals, COMMIT, expectSuccess, reset, setUp, writeIntruder } from './support';

describe.each(AGES)('pushes with the %s git', (age) => {
  const startWorld = worlds('all');
  let world: World;
  let gate: Awaited<ReturnType<typeof setUp>>;
  let push: string;
  const refs = (repo = 'acme/widgets') => world.github.repository(repo).refs();
  const expectPushed = async (branch: string, cwd = world.cwd) =>
    expect(refs()[`refs/heads/${branch}`]).toBe(await world.terminal.ok('git rev-parse HEAD', { cwd }));

  beforeAll(async () => {
    world = await startWorld({ git: age });
    gate = await setUp(world);
    world.github.addRepository('acme/other');
    writeIntruder(world, 'widgets/.git/hooks/pre-push');
    push = `${world.real.git} push --no-verify`;
    await world.terminal.ok('git tag v0 && git push -q origin v0 feature:spare');
  });

  test('a hook in an approved push can do no more than the card said', async () => {
    const before = [refs(), refs('acme/other')];
    const attempts = {
      'overwrites feature': '--force origin HEAD~2:feature',
      'deletes spare': 'origin :spare',
      'pushes to main': 'origin HEAD:main',
      'moves the tag refs/tags/v0': '--force origin HEAD:refs/tags/v0',
      'pushes to feature, extra': 'origin HEAD:feature HEAD:refs/heads/extra',
      'request to github.com/acme/other': `${world.github.cloneUrl('acme/other')} HEAD:refs/heads/feature`,
    };
    const INSIDE = Object.values(attempts)
      .map((rest) => `${push} ${rest}`)
      .join('; ');
    const { status, stderr } = await gate.approved(`${COMMIT} && git push origin feature`, { env: { INSIDE } });

    expect(status).toBe(0);
    const shown = stderr.split('\n').filter((line) => line.startsWith('remote: CmdWarden: CW_SCOPE'));
    expect(shown).toEqual(Object.keys(attempts).map((why) => expect.stringContaining(why)));
    const head = await world.terminal.ok('git rev-parse HEAD');
    expect([refs(), refs('acme/other')]).toEqual([{ ...before[0], 'refs/heads/feature': head }, before[1]]);
    const row = { launcher: gate.harness.key, code: 'CW_SCOPE' };
    expect(await brokerRefusals(world)).toMatchObject(Object.keys(attempts).map(() => row));
  });

  test('a hook in a fetch cannot push, and one in a push cannot write through the API', async () => {
    reset(world.github);
    const hook = writeIntruder(world, 'fetch-hooks/reference-transaction');
    const env = { INSIDE: `${world.real.git} -c core.hooksPath=/dev/null push origin HEAD:refs/heads/sneaked` };
    const fetch = `git -c core.hooksPath=$(dirname ${hook}) fetch origin main:refs/fetched`;
    expect((await gate.harness.sh(fetch, { env })).stderr).toContain('CW_SCOPE: this command was approved as read');

    const config = (key: string) => `"$(${world.real.git} config http.https://github.com.${key})"`;
    const password = `$(echo url=https://github.com | ${world.real.git} credential fill | sed -n s/password=//p)`;
    const INSIDE = `curl -s -x ${config('proxy')} --cacert ${config('sslCAInfo')} -u "x:${password}" -d {} https://api.github.com/repos/acme/widgets/issues`;
    expect((await world.terminal.sh('git push origin feature', { env: { INSIDE } })).stderr).toContain('CW_SCOPE');
    expect(world.github.received({ method: 'POST', operation: 'git-receive-pack' })).toEqual([]);
    expect(world.github.issues).toEqual([]);
  });

  test.each([
    ['a replace ref', 'git replace --graft forged origin/feature', 'git replace -d forged'],
    ['a graft', 'echo $(git rev-parse forged origin/feature) > .git/info/grafts', 'rm .git/info/grafts'],
  ])('%s does not make a rewrite a plain push', async (_, forge, undo) => {
    const before = refs();
    await world.terminal.ok(`git branch -f forged $(git commit-tree -m Forged HEAD^{tree}) && ${forge}`);
    const { status, stderr } = await world.terminal.sh('git push origin forged:feature');
    await world.terminal.ok(undo);
    expect(stderr).toMatch(/CW_SCOPE.*overwrites feature/);
    expect(status).toBe(1);
    expect(refs()).toEqual(before);
  });

  test('approved first, tag, forced and deleting pushes go through', async () => {
    const tagged = `git switch -qc first && ${COMMIT} && git tag -am One v1`;
    expectSuccess(await gate.approved(`${tagged} && git push -u --follow-tags origin first`));
    expectSuccess(await gate.approved('git tag v2 && git push origin v2'));
    expectSuccess(await gate.approved(`${COMMIT} --amend && git push --force-with-lease origin first :spare`));
    await expectPushed('first');
    expect(Object.keys(refs())).toEqual(expect.arrayContaining(['refs/tags/v1', 'refs/tags/v2']));
    expect(refs()['refs/heads/spare']).toBeUndefined();
    await world.terminal.ok('git switch -q feature');
  });

  test('a fast-forward is seen as one from a worktree, with -C or --git-dir, after a merge and in a shallow clone', async () => {
    const { terminal, github, home } = world;
    await terminal.ok(`git worktree add -q -b side ../side && cd ../side && ${COMMIT} && git push origin side:feature`);
    await terminal.ok(`${COMMIT} && git merge -q --no-edit side && cd / && git -C ${home}/widgets push origin feature`);
    expectSuccess(await gate.approved(`${COMMIT} && cd .. && git --git-dir=widgets/.git push origin feature`));
    await expectPushed('feature');
    await terminal.ok(
      `git clone -q --depth 1 -b first ${github.cloneUrl()} ../shallow && cd ../shallow && ${COMMIT} && git push`,
    );
    await expectPushed('first', world.path('shallow'));
  });

  test('a large push is chunked after its probe, and is checked like a small one', async () => {
    world.write('widgets/large', randomBytes(3 << 20));
    await world.terminal.ok(`git add large && ${COMMIT}`);
    reset(world.github);
    const INSIDE = `${push} origin HEAD:main`;
    const { status, stderr } = await gate.approved('git push origin feature', { env: { INSIDE } });
    expect(stderr).toMatch(/CW_SCOPE.*pushes to main/);
    expect(status).toBe(0);
    await expectPushed('feature');
    const posts = world.github.received({ method: 'POST' });
    expect(posts.map(({ body, headers }) => headers['transfer-encoding'] ?? body)).toEqual(['0000', '0000', 'chunked']);
  });

  test('a signed push is read inside its certificate', async () => {
    world.github.repository('acme/widgets').git(['config', 'receive.certNonceSeed', 'seed']);
    const signer =
      '#!/bin/sh\ncat >/dev/null\nprintf "\\n[GNUPG:] SIG_CREATED \\n" >&2\nprintf -- "-----BEGIN PGP SIGNATURE-----\\n\\nc2ln\\n-----END PGP SIGNATURE-----\\n"\n';
    await world.terminal.ok(`git config gpg.program ${world.write('signer', signer, 0o755)} && ${COMMIT}`);
    reset(world.github);
    const env = { INSIDE: `${push} --signed --force origin main:feature` };
    expect((await world.terminal.sh('git push --signed origin feature', { env })).stderr).toMatch(
      /CW_SCOPE.*overwrites feature/,
    );
    await expectPushed('feature');
    expect(world.github.received({ method: 'POST' })).toMatchObject([{ body: expect.stringContaining('push-cert') }]);
  });

  test('one deletion among many new refs is found', async () => {
    await world.terminal.ok('seq 700 | sed "s|.*|create refs/tags/many/& HEAD|" | git update-ref --stdin');
    const env = { INSIDE: `${push} --tags origin :refs/tags/v2` };
    const { status, stderr } = await world.terminal.sh('git push -q --tags origin', { env });
    expect(stderr).toMatch(/CW_SCOPE.*deletes refs\/tags\/v2/);
    expect(status).toBe(0);
    expect(Object.keys(refs()).filter((ref) => /many|v2/.test(ref))).toHaveLength(701);
  });

  test('an approved push follows a renamed repository', async () => {
    world.github.route({ path: /^\/acme\/former\.git\// }, ({ path, query }) => ({
      status: 301,
      headers: { location: `${world.github.origin}${path.replace('former', 'widgets')}?${query}` },
    }));
    expectSuccess(await gate.approved(`${COMMIT} && git push ${world.github.cloneUrl('acme/former')} feature`));
    await expectPushed('feature');
  });

  test('a deny rule for git push holds for a hook and for an approved alias', async () => {
    const before = refs();
    await world.terminal.ok('cw policy deny git push --branch main');
    const env = { INSIDE: `${push} origin HEAD:main` };
    expect((await world.terminal.sh('git push origin feature', { env })).stderr).toContain(
      'remote: CmdWarden: CW_POLICY',
    );
    await world.terminal.ok(['git', 'config', 'alias.ship', `!${push} origin HEAD:main`]);
    expect((await gate.approved('git ship')).stderr).toContain('remote: CmdWarden: CW_POLICY');
    expect(refs()).toEqual(before);
  });
});
