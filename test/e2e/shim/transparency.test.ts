import { realpathSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { type Launcher, type World, worlds } from '../../rig';
import { ended, hardened, replaceTool, shimOf } from './support';

const startWorld = worlds('all');
let world: World;
let stranger: Launcher;

beforeAll(async () => {
  world = await startWorld();
  replaceTool(world, 'git', `eval "$PROBE"\nexec ${realpathSync(world.real.git)} "$@"`);
  await hardened(world);
  stranger = world.launcher('stranger');
});

// A launcher that is not enrolled has its fetch decided on demand, for which the shim stays.
describe.each([
  ['becomes the tool', 'status', 'cw-runner is not the parent'],
  ['supervises the tool', 'fetch', 'cw-runner is the parent'],
])('when the shim %s', (_, verb, parentage) => {
  const viaShim = (PROBE: string) => stranger.start([shimOf(world, 'git'), verb], { env: { PROBE } });

  /** The outcome of a bash line in which `$G` is the tool and its verb, which must be that of the bare tool. */
  async function likeBare(line: string, PROBE: string) {
    const run = (git: string) => stranger.sh(['bash', '-c', line], { env: { PROBE, G: `${git} ${verb}` } });
    const bare = await run(world.real.git);
    expect(await run(shimOf(world, 'git'))).toEqual(bare);
    return bare;
  }

  test(parentage, async () => {
    const { stdout } = await viaShim('readlink /proc/$PPID/exe; exit').done;
    expect(stdout.endsWith('/cw-runner\n')).toBe(verb === 'fetch');
  });

  test('arguments, variables and input arrive byte for byte', async () => {
    const long = '"$(head -c 120000 /dev/zero | tr "\\0" x)"';
    const line = `printf 'in\\0\\377' | ODD=$'\\xfe\\n' $G -- '' $'\\xff\\xc3' 'a b' $'x\\ny' ${long} ${long} ${long} $(seq 5000)`;
    const { stdout } = await likeBare(line, `{ printf '%s\\0' "$@" "$ODD"; cat; } | cksum; exit`);
    expect(Number(stdout.split(' ')[1])).toBeGreaterThan(360_000);
  });

  test.each([0, 1, 2, 77, 255])("exit status %i is the tool's", async (status) => {
    expect(await viaShim(`exit ${status}`).done).toEqual({ status, signal: null, stdout: '', stderr: '' });
  });

  test.each(['TERM', 'KILL', 'PIPE', 'INT', 'ABRT'])('a tool that dies of %s does so for the caller', async (name) => {
    expect(await viaShim(`ulimit -c 0; kill -${name} $$`).done).toMatchObject({ status: null, signal: `SIG${name}` });
  });

  test('ignored and blocked signals are inherited, and no others', async () => {
    const probe = 'exec grep -E "^Sig(Ign|Blk)" /proc/self/status';
    const plain = await likeBare('exec $G', probe);
    const changed = await likeBare('exec env --ignore-signal=PIPE,HUP,INT,CHLD --block-signal=USR1 $G', probe);
    expect(changed.stdout).not.toBe(plain.stdout);
  });

  test('closed streams stay closed, open descriptors stay open, and none is added', async () => {
    const probe = 'for n in 0 1 2 3 4 5 6 7; do [ -e /proc/$$/fd/$n ] && open="$open$n"; done; echo $open >&7; exit';
    expect((await likeBare('$G 7>&1 <&- >&- 2>&-', probe)).stdout).toBe('7\n');
    expect((await likeBare('$G 7>&1', probe)).stdout).toBe('0127\n');
  });

  test.each(['INT', 'TERM', 'HUP'] as const)('%s reaches the tool, which has time to clean up', async (name) => {
    const running = viaShim(
      `trap 'sleep 0.05; echo cleaned; exit 3' ${name}; echo ready; while :; do sleep 0.02; done`,
    );
    await running.waitForStdout('ready');
    running.kill(`SIG${name}`);
    expect(await running.done).toMatchObject({ status: 3, stdout: 'ready\ncleaned\n' });
  });

  test('killing the shim leaves no orphan', async () => {
    const running = viaShim('echo $$; exec sleep 1000');
    const [pid] = await running.waitForStdout(/^\d+/);
    running.kill('SIGKILL');
    expect((await running.done).signal).toBe('SIGKILL');
    await ended(world, pid);
  });
});

test('git archive matches byte for byte', async () => {
  await world.terminal.ok('head -c 500000 /dev/urandom > data && git add data && git commit -qm Data');
  const sum = (git: string) => world.terminal.ok(`${git} archive --format=tar HEAD | cksum`);
  expect(await sum('git')).toBe(await sum(world.real.git));
  expect(Number((await sum('git')).split(' ')[1])).toBeGreaterThan(500_000);
});

test('a command whose streams are closed waits for its card like any other', async () => {
  const surface = await world.watchGate();
  const running = stranger.start('gh auth status <&- >&- 2>&-');
  await world.terminal.ok(`cw approve ${(await world.waitForCard()).id}`);
  expect((await running.done).status).toBe(0);
  surface.kill();
});
