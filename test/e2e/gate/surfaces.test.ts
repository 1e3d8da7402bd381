import { expect, test } from '@jest/globals';
import { Screen, startDisplay, waitFor } from '../../rig';
import { gatedWorlds, refusedWith } from './setup';

const start = gatedWorlds();

test("the person's own card is on their terminal, in none of the command's streams", async () => {
  const { world, github } = await start();
  const screen = await Screen.open(world);
  await screen.type('git push origin :feature </dev/null >../out 2>../err; echo "denied $?"');
  await screen.waitFor('Approve Once');
  expect(await screen.text()).toMatch(/git push origin :feature[^]*destructive[^]*acme\/widgets/);
  await screen.pressUntil('Escape', 'denied 77');
  expect(world.read('out')).toBe('');
  expect(world.read('err')).toMatch(/^CmdWarden: CW_DENIED: /);

  const again = await Screen.open(world);
  world.write('widgets/Makefile', 'drop:\n\tgit push origin :feature\n');
  await again.type('make drop; echo "approved $?"');
  await again.waitFor('Approve Once');
  await again.pressUntil('Enter', 'approved 0');
  expect(JSON.stringify(github.repository('acme/widgets').refs())).not.toContain('feature');
});

test("cw gate shows a harness's card with its reason as plain text, and A allows the session", async () => {
  const { world, github, harness } = await start();
  const screen = await Screen.open(world);
  await screen.type('cw gate');
  await screen.waitFor(/q.*(leave|quit)/i);
  const run = harness.start('gh issue create -t One -b Body', { env: { CW_REASON: 'file \x1b[2J\u202eit\nnow' } });
  await screen.waitFor('The agent says:');
  expect(await screen.text()).toContain('file \\u{1b}[2J\\u{202e}it now');
  await screen.pressUntil('a', 'Allowed');
  expect((await run.done).status).toBe(0);
  await harness.ok('gh issue create -t Two -b Body');
  expect(github.issues).toHaveLength(2);
});

test("the dialog opens on the person's display, whatever the harness's own says", async () => {
  const { world, github, terminal, harness } = await start();
  await startDisplay(world);
  world.write('planted/zenity', '#!/bin/sh\necho Approve Once; sleep 1; exit 1\n', 0o755);
  await terminal.ok('gh pr list', { env: { PATH: `${world.path('planted')}:${world.env.PATH}` } });

  async function answerWith(command, keys) {
    const run = harness.start(command, { env: { DISPLAY: '' } });
    await run.waitForStderr('waiting');
    // An answer in the first half second only brings the dialog back.
    await waitFor('the dialog to take the answer', async () => {
      await world.system.sh(
        `window=$(xdotool search --onlyvisible --name CmdWarden) && sleep 0.8 && xdotool windowfocus $window key ${keys}`,
      );
      return (await world.cwJson('requests', { from: world.system })).length === 0;
    });
    return run.done;
  }
  expect(await answerWith('git push origin HEAD:topic', 'Escape')).toMatchObject(refusedWith('CW_DENIED'));
  expect((await answerWith('gh issue create -t One -b Body', 'Right Right space')).status).toBe(0);
  expect(github.issues).toHaveLength(1);
});

test('a card says what a push will do', async () => {
  const { world, github, harness } = await start();
  const commit = (message, email) =>
    `git commit -q --allow-empty -m ${message} ${email ? `--author 'Other <${email}>'` : ''}`;
  await harness.ok([commit('a', 'x@example.com'), commit('b', 'y@example.com'), commit('c')].join(' && '));
  await harness.ok('git update-ref refs/remotes/origin/main HEAD && git reset -q --hard HEAD~3');
  world.write('widgets/.github/workflows/ci.yml', `token: ${github.token}\n`);
  await harness.ok('git add -A && git commit -qm CI');

  const wanted = [
    'drops 3 commits from main, 2 of them by someone else (as last fetched)',
    'contains the vault secret tester@github.com',
    'changes .github/workflows',
    'adds 1 commit to main',
    'first push to this repository',
  ];
  // On a busy machine a fact may miss its 200 ms, and each new try gathers them again.
  const factsOf = async (command) => {
    await harness.sh(command);
    return (await world.cwJson('requests')).find(({ args }) => `git ${args.join(' ')}` === command).facts;
  };
  const facts = await waitFor('all the facts', async () => {
    const found = await factsOf('git push -f origin HEAD:main');
    return found.length >= wanted.length && found;
  });
  expect(facts).toEqual(wanted);

  await world.terminal.ok('git push -q origin HEAD~1:refs/heads/earlier');
  const next = await waitFor('a fact', async () => {
    const found = await factsOf('git push origin HEAD~1:refs/heads/topic');
    return found.length > 0 && found;
  });
  expect(next).toEqual(['creates topic with 0 commits of its own']);
});
