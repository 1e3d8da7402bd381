import { beforeAll, expect, test } from '@jest/globals';
import { Screen, waitFor, worlds } from '../rig';
import { MASK, save, VALUE, withSecret } from './support';

const startWorld = worlds('all');
let world;

beforeAll(async () => {
  world = await withSecret(await startWorld());
});

test('a terminal stays a terminal, with its size, keys, Ctrl-Z and Ctrl-C', async () => {
  await save(world, 'LINES2', '{\n"a": 1\n}');
  world.write(
    'ask.sh',
    `[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && echo "tty $A $LINES2" > /dev/tty
    printf 'Name: '; read name; echo "hello $name"
    trap 'stty size' WINCH; trap 'echo back again' CONT
    echo waiting; while :; do sleep 0.05; done`,
  );
  const screen = await Screen.open(world);
  await screen.type('stty -g > before; cw inject +A +LINES2 -- bash ask.sh');
  await screen.waitFor(`tty ${MASK} [CmdWarden: LINES2]\nName:`);
  await screen.type('you');
  await screen.waitFor('Name: you\nhello you\nwaiting');
  await screen.tmux('resize-window', '-x', '91', '-y', '37');
  await screen.waitFor('37 91');
  await screen.press('C-z');
  await screen.waitFor(/Stopped[^]*\$ ?$/);
  await screen.type('fg');
  await screen.waitFor('back again');
  await screen.press('C-c');
  await screen.waitFor(/\^C\s+\$ ?$/);
  await screen.type('echo "ended $?"; stty -g | cmp - before && echo same "settings"');
  await screen.waitFor('ended 130\nsame settings');
});

test('in a pipeline and in the background, output is masked and the keys stay with the shell', async () => {
  const screen = await Screen.open(world);
  await screen.type(
    `echo in | cw inject +A -- sh -c 'cat; [ -t 1 ] && echo "piped $A"'; cw inject +A -- sh -c 'echo "behind $A" >&2' & wait; echo "over $?"`,
  );
  await screen.waitFor('over 0');
  expect(await screen.text()).toMatch(/^in\npiped \[CmdWarden: A\]\n[^]*behind \[CmdWarden: A\]/m);
});

test('closing the terminal ends the command and its children', async () => {
  const screen = await Screen.open(world);
  const isRunning = async () => (await world.terminal.sh(['pgrep', '-xf', 'sleep 985'])).status === 0;
  await screen.type(`cw inject +A -- sh -c 'sleep 985; true'`);
  await waitFor('the command', isRunning);
  await screen.tmux('kill-server');
  await waitFor('its end', async () => !(await isRunning()));
});

test('cw read shows its card on the terminal, also when its output is captured', async () => {
  const screen = await Screen.open(world);
  await screen.type('cw read A > value; echo "read $?"');
  await screen.waitFor(/cw read A[^]*reveal[^]*Approve Once/);
  await screen.pressUntil('Enter', 'read 0');
  expect(world.read('value')).toBe(`${VALUE}\n`);
});

test.each([['-p'], ['-d']])(
  'the prompt hides a paste of many lines, and asks before it replaces (%s)',
  async (flag) => {
    const screen = await Screen.open(world);
    await save(world, 'PASTED --force', 'the-old-value');
    await screen.type('cw save PASTED');
    await screen.waitFor('(hidden)');
    await screen.tmux('set-buffer', 'first-line\nsecond-line', ';', 'paste-buffer', flag);
    await screen.press('Enter');
    await screen.waitFor('[y/N]');
    await screen.type('y');
    await screen.waitFor('Saved PASTED');
    expect(await screen.text()).not.toContain('-line');
    await world.terminal.ok(`cw inject +PASTED -- sh -c 'echo "$PASTED" > pasted'`);
    expect(world.read('pasted')).toBe('first-line\nsecond-line\n');
  },
);
