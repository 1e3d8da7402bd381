import { dirname } from 'node:path';
import { expect, test } from '@jest/globals';
import { Screen, tools, worlds } from '../rig';

const startWorld = worlds();
const REPOSITORIES = ['widgets', 'gadgets'];
const HARNESSES = [1, 2, 3, 4, 5];
const TASKS_PER_REPOSITORY = 5;
const PRE_PUSH = '#!/bin/sh\ngh api user --jq .login >> ~/pre-push.log\n';
const MAKEFILE = 'check:\n\tgit diff --check\n\tgit status --short\nship: check\n\tgit push -q\n';

/** One piece of work, from a new branch to its pull request. */
function task(branch, repo) {
  const file = `${branch.replace('/', '-')}.txt`;
  return [
    'git fetch -q',
    'gh issue list',
    `git switch -qc ${branch} --no-track origin/main`,
    `echo one > ${file} && git add ${file}`,
    'git diff --cached --stat',
    'git commit -qm "Start the work"',
    'git log --oneline -5',
    `git push -qu origin ${branch}`,
    `gh pr create --title ${branch} --body Done`,
    `echo two >> ${file} && git stash -q`,
    'git pull -q --rebase',
    'git stash pop -q',
    'git status',
    'git commit -qam "Finish the work"',
    'git verify-commit HEAD',
    'make -sf ~/Makefile ship',
    `git blame ${file}`,
    'git show --stat',
    `gh api repos/acme/${repo}/issues -f title=${branch}`,
    'gh pr list',
  ];
}

/** Worktrees share one stash, so those who work side by side commit instead. */
const withoutStash = (line) =>
  line.replace('git stash -q', 'git commit -qam Draft').replace('git stash pop -q', 'git reset -q HEAD~');
const tasksOf = (prefix, repo) =>
  Array.from({ length: TASKS_PER_REPOSITORY }, (_, n) => task(`${prefix}-${n}`, repo)).flat();

const PERSONS_DAY = REPOSITORIES.flatMap((repo) => [
  `cd ~/${repo}`,
  ...tasksOf('me/task', repo),
  'git commit -q --amend -m "Say it better"',
  'git push -q --force-with-lease',
  `vim -u NONE -es -c '!git fetch -q' -c 'if v:shell_error | cq | endif' -c q`,
  'git switch -q main',
  'git pull -q --rebase',
  'git merge -q --no-edit me/task-0',
  'git tag -m Release v1',
  'git push -q origin main v1',
  'gh auth status',
]);

/** The commands that each get a card of their own. */
const riskyCommands = (number) => [
  `git push -q --force origin HEAD~:agent${number}/task-4`,
  `git push -q origin --delete agent${number}/task-0`,
  'gh auth token',
  'git push -q origin HEAD:main',
];

async function setUp() {
  const world = await startWorld();
  world.login();
  await world.github.addRepository('acme/gadgets', { isPrivate: true });
  world.write('Makefile', MAKEFILE);
  world.write('hooks/pre-push', PRE_PUSH, 0o755);
  world.write('hooks/pre-commit', '#!/bin/sh\ngit diff --cached --check\n', 0o755);
  const keygen = `${dirname(tools.sshd)}/ssh-keygen`;
  const config = [
    'core.hooksPath ~/hooks',
    'commit.gpgsign true',
    'gpg.format ssh',
    `gpg.ssh.program ${keygen}`,
    'gpg.ssh.allowedSignersFile ~/signers',
    'user.signingkey ~/key',
  ];
  await world.terminal.ok(
    `${keygen} -q -t ed25519 -N "" -f ~/key && echo "tester@example.com $(cat ~/key.pub)" > ~/signers`,
  );
  await world.terminal.ok(config.map((setting) => `git config --global ${setting}`).join(' && '));
  await world.harden();
  for (const repo of REPOSITORIES) {
    await world.terminal.ok(`git clone -q ${world.github.cloneUrl(`acme/${repo}`)}`);
    for (const number of HARNESSES)
      await world.terminal.ok(`git -C ${repo} worktree add -q --detach ~/${repo}-${number}`);
  }
  await world.enroll(world.harness());
  await world.watchGate();
  return world;
}

/**
 * git itself fails when two commands write one repository's config or remote refs at once, so those take turns.
 * All the others run side by side.
 */
const takingTurns = (line) =>
  /^git (fetch|pull|push)|^make|^vim/.test(line) ? `flock -o "$(git rev-parse --git-common-dir)" ${line}` : line;

async function personsDay(world) {
  const script = world.write('day.sh', `${PERSONS_DAY.map(takingTurns).join('\n')}\n`);
  const screen = await Screen.open(world);
  await screen.type(`TMUX= PAGER=cat tmux -f /dev/null -L day new-session "PS1='inside$ ' bash --norc"`);
  await screen.waitFor(/^inside\$/m);
  await screen.type(`bash -e ${script}; echo $? > ~/status`);
  // Longer than waitFor waits. A card would give up, and so end the script.
  await world.system.ok('until [ -s ~/status ]; do sleep 0.1; done');
  if (world.read('status') !== '0\n') throw new Error(`the person's day ended early:\n${await screen.text()}`);
}

/** Runs the lines, answers each card as the person would, and gives the lines that showed one. */
async function replay(world, harness, cwd, lines) {
  const asked = [];
  for (const line of lines) {
    const running = harness.start(takingTurns(line), { cwd });
    const answeredIds = [];
    const nextCard = () => [...running.stderr.matchAll(/\(request (\w+)\)/g)].map(([, id]) => id)[answeredIds.length];
    let isDone = false;
    void running.done.then(() => (isDone = true));
    while (!isDone) {
      await Promise.race([running.done, new Promise((resolve) => setTimeout(resolve, 50))]);
      const id = nextCard();
      if (!id) continue;
      answeredIds.push(id);
      const card = await world.waitForCard((each) => each.id === id);
      asked.push(line);
      await world.terminal.ok(`cw approve ${id} ${card.session?.includes('but not') ? '--session' : ''}`);
    }
    expect({ line, ...(await running.done) }).toMatchObject({ line, status: 0 });
  }
  return asked;
}

async function harnessDay(world, number) {
  const harness = world.harness();
  const asked = [];
  for (const repo of REPOSITORIES) {
    const lines = tasksOf(`agent${number}/task`, repo).map(withoutStash);
    asked.push(...(await replay(world, harness, world.path(`${repo}-${number}`), lines)));
  }
  return { harness, asked };
}

test('a day: no card for the person, and for a harness one a repository and one a risky command', async () => {
  expect(PERSONS_DAY.length).toBeGreaterThanOrEqual(200);
  expect(REPOSITORIES.flatMap((repo) => tasksOf('', repo))).toHaveLength(200);
  const world = await setUp();
  const [, ...days] = await Promise.all([personsDay(world), ...HARNESSES.map((number) => harnessDay(world, number))]);

  for (const [index, { harness, asked }] of days.entries()) {
    const number = HARNESSES[index];
    const risky = riskyCommands(number);
    const evening = [...risky.slice(0, -1), 'git fetch -q', 'git rebase -q origin/main', risky.at(-1)];
    asked.push(...(await replay(world, harness, world.path(`widgets-${number}`), evening)));
    expect(asked).toEqual([...REPOSITORIES.map(() => `git push -qu origin agent${number}/task-0`), ...risky]);
  }

  const rows = (await world.cwJson('audit')).filter(({ tool }) => tool !== 'cw');
  const cardsOf = (kind) => rows.filter((row) => row.kind === kind && row.request).length;
  expect([cardsOf('terminal'), cardsOf('ai-harness'), cardsOf(null)]).toEqual([0, 30, 0]);
  expect(rows.filter(({ decision }) => decision !== 'allow')).toEqual([]);
  expect(world.github.pullRequests).toHaveLength(60);
  expect(world.read('pre-push.log').match(/^tester$/gm).length).toBeGreaterThanOrEqual(120);
  expect(world.filesHolding(world.github.token)).toEqual([]);
  await world.terminal.ok('cw audit verify');
}, 600_000);
