import { expect, test } from '@jest/globals';
import { PASSPHRASE, Screen } from '../../rig';
import { gatedWorlds, refusedWith, requestIdIn } from './setup';

const start = gatedWorlds();

test('cw grant allows pushes and pull requests there and nowhere else, across a restart', async () => {
  const { world, github, terminal, harness } = await start();
  github.addRepository('acme/other');
  await terminal.ok(`cw grant ${harness.key} --repo . --branch 'agent/*' --for 10h`);
  await terminal.ok('cw agent stop && cw unlock --stdin', { input: PASSPHRASE });

  const overnight = world.harness();
  await overnight.ok('git switch -qc agent/fix && git push -qu origin HEAD && gh pr create -t Fix -b Body');
  expect(github.pullRequests).toMatchObject([{ headRefName: 'agent/fix' }]);
  const outside = [
    'git push origin HEAD:main',
    'git push origin HEAD HEAD:topic',
    'git push -f origin HEAD',
    `git push ${github.cloneUrl('acme/other')} HEAD`,
    'gh pr create -t T -b B -R acme/other',
    'gh pr create -t T -b B -H feature',
    'gh pr merge 1 --merge',
    'gh issue create -t T -b B',
  ];
  for (const command of outside)
    expect({ command, ...(await overnight.sh(command)) }).toMatchObject({ command, status: 77 });
});

test('a mistyped duration, pattern, key or folder is refused with an example, and grants nothing', async () => {
  const { world, terminal, harness } = await start();
  const cases = [
    [`${harness.key} --branch 'agent/*' --for 10`, '30m'],
    [`${harness.key} --branch 'agent/*' --for -1h`, '30m'],
    [`${harness.key} --branch 'agent/[' --for 1h`, "'agent/*'"],
    [`${harness.key} --branch '' --for 1h`, "'agent/*'"],
    ["claude --branch 'agent/*' --for 1h", 'harness:claude-code'],
    ["harness:claud --branch 'agent/*' --for 1h", 'harness:claude-code'],
    [`${harness.key} --repo /nowhere --branch 'agent/*' --for 1h`, '--repo .'],
  ];
  for (const [args, example] of cases) {
    expect({ args, ...(await terminal.sh(`cw grant ${args}`)) }).toMatchObject({
      args,
      status: 2,
      stderr: expect.stringContaining(example),
    });
  }
  expect((await world.cwJson('policy list')).rules).toEqual([]);
});

test("an app's first card offers its reads for good, and no more", async () => {
  const { world, terminal } = await start();
  const editor = world.launcher('editor');
  const refusal = await editor.sh('git fetch');
  expect(refusal).toMatchObject(refusedWith('CW_NO_GATE'));
  expect(await world.cwJson('requests')).toMatchObject([{ always: 'all reads by editor, enrolled as app' }]);
  await terminal.ok(`cw approve ${requestIdIn(refusal)} --always`);
  await editor.ok('git fetch && gh pr list');
  expect((await editor.sh('git push origin HEAD:topic')).status).toBe(77);
  expect(await world.cwJson('requests')).toMatchObject([{ class: 'write', always: null }]);
});

test("the person's own answer can be saved as a narrow rule, and a lease needs none", async () => {
  const { terminal } = await start();
  const amend = 'git commit -q --amend --allow-empty -m "$(date +%N)" &&';
  await terminal.ok(`${amend} git push --force-with-lease`);
  expect((await terminal.sh('git push --force-with-lease origin HEAD:main')).status).toBe(77);
  await terminal.ok(`cw approve ${requestIdIn(await terminal.sh(`${amend} git push -f`))} --always`);
  await terminal.ok(`${amend} git push --force origin feature`);
  expect((await terminal.sh('git push -f origin HEAD:main')).status).toBe(77);
  expect((await terminal.sh('git push --delete origin feature')).status).toBe(77);
});

test('cw policy suggest proposes what the person keeps approving, as a command that works', async () => {
  const { world, terminal, harness } = await start();
  for (const branch of ['a', 'b', 'c']) {
    expect(await world.cwJson('policy suggest')).toEqual([]);
    const push = `git push origin HEAD:${branch}`;
    await terminal.ok(`cw approve ${requestIdIn(await harness.sh(push))}`);
    await harness.ok(push);
  }
  const [{ approvals, command }, ...others] = await world.cwJson('policy suggest');
  expect([approvals, others]).toEqual([3, []]);
  expect(await terminal.ok('cw policy suggest')).toContain(command);
  await terminal.ok(command);
  await harness.ok('git push origin HEAD:d');
  expect((await harness.sh('git push origin HEAD:main')).status).toBe(77);
  expect(await world.cwJson('policy suggest')).toEqual([]);
});

test('cw me makes one shell a terminal for the passphrase, and never a shell of a harness', async () => {
  const { world, harness } = await start();
  const [screen, other] = [await Screen.open(world, { as: null }), await Screen.open(world, { as: null })];
  await screen.type('cw me');
  await screen.waitFor('Passphrase');
  await screen.type(PASSPHRASE);
  await screen.waitFor('is a terminal until it exits');
  await screen.type('git push -q origin HEAD:mine; echo "status $?"');
  await screen.waitFor('status 0');
  await other.type('git push -q origin HEAD:theirs; echo "status $?"');
  await other.waitFor('status 77');
  expect(await harness.sh('bash -i', { input: `echo ${PASSPHRASE} | cw me --stdin` })).toMatchObject(
    refusedWith('CW_POLICY'),
  );
});
