import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { makeKey } from '../e2e/ssh/support';
import { waitFor, worlds } from '../rig';
import { KERNELS, onKernel, shellUnder } from './kernels';

const startWorld = worlds('all');
let world;

const inside = (line, flags = [], options = {}) => world.terminal.sh(shellUnder(line, flags), options);

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.clone({ push: true });
  await world.harden();
});

test('a push from inside waits for its card, which only the terminal outside can answer', async () => {
  await world.watchGate();
  const line = 'git commit -qm Pushed --allow-empty; git push -q origin feature & read id; ! cw approve $id; wait $!';
  const running = world.terminal.start(shellUnder(line), { input: null });
  const { id } = await world.waitForCard();
  running.write(`${id}\n`);
  await running.waitForStderr(/CW_[A-Z_]+:/);
  await world.terminal.ok(`cw approve ${id}`);
  expect(await running.done).toMatchObject({ status: 0 });
  expect(await world.terminal.ok('git log -1 --format=%s origin/feature')).toBe('Pushed');
});

test('commits from a subfolder of a worktree, and a rewritten .git opens nothing', async () => {
  await world.terminal.ok('git worktree add -q ../tree && mkdir ../tree/sub && git init -q ../victim');
  const cwd = world.path('tree/sub');
  expect(await inside('touch ../new; git add ../new; git commit -qm New', [], { cwd })).toMatchObject({ status: 0 });
  world.write('tree/.git', `gitdir: ${world.path('victim/.git')}\n`);
  expect((await inside('touch ~/victim/.git/planted', [], { cwd })).stderr).toContain('Read-only');
  expect((await inside('', ['--dry-run'], { cwd })).stdout).toMatch(/cannot commit.*~\/victim\/.git.*--allow-write/);
  expect((await inside('', ['--dry-run', '--allow-write', '../../victim'], { cwd })).stdout).not.toContain('commit');
});

test('commits in a home that is itself the repository', async () => {
  await world.terminal.ok('cd; git init -q; echo a >notes');
  const outcome = await inside('echo b >>notes; git add notes; git commit -qm Notes', [], { cwd: world.home });
  rmSync(world.path('.git'), { recursive: true });
  expect(outcome).toMatchObject({ status: 0, stderr: '' });
});

test("started in the root folder, it writes the home's own folders, and has none of the system's devices", async () => {
  const line = 'echo x >~/widgets/from-root; ls /dev/pts; echo >>~/.bashrc';
  expect(await inside(line, [], { cwd: '/' })).toMatchObject({
    stdout: 'ptmx\n',
    stderr: expect.stringContaining('Read-only'),
  });
  expect((await inside('', ['--dry-run'], { cwd: '/' })).stdout).toContain('No new file can be made directly in /,');
  expect((await inside('', ['--allow-write', '/'])).stderr).toContain('CW_USAGE');
});

test("gives the proxy's settings again inside", async () => {
  await world.terminal.ok('cw proxy env');
  expect(await inside('cw proxy env')).toMatchObject({ stdout: expect.stringContaining('HTTPS_PROXY'), stderr: '' });
});

test('says how to make a hidden SSH key usable', async () => {
  await makeKey(world, '.ssh/id_ed25519', '-t', 'ed25519');
  expect((await inside('', ['--dry-run'])).stdout).toContain('until you run: cw harden ssh');
});

test("cannot write fish's profile where XDG_CONFIG_HOME is in a temporary folder", async () => {
  const XDG_CONFIG_HOME = join(world.env.TMPDIR, 'config');
  world.write(join(XDG_CONFIG_HOME, 'fish/config.fish'), '');
  const line = 'rm "$(mktemp)"; echo made; echo >>"$XDG_CONFIG_HOME/fish/config.fish"';
  expect(await inside(line, [], { env: { XDG_CONFIG_HOME } })).toMatchObject({
    stdout: 'made\n',
    stderr: expect.stringContaining('Read-only'),
  });
});

test('starts in a home of more entries than bubblewrap takes, which are read-only, with no way round', async () => {
  const many = Array.from({ length: 3100 }, (_, index) => world.path(`many-${index}`));
  many.forEach((path, index) => (index % 2 ? writeFileSync(path, 'text\n') : mkdirSync(path)));
  many.slice(0, 2).forEach((path) => world.own(path));
  const line = `cd; ls -d many-* | wc -l; cat many-3099; grep -c " /dev/outside" /proc/self/mountinfo || :
    for path in many-0/new many-1 new; do (: >>$path) 2>&1 | grep -o Read-only; done`;
  const { stdout } = await inside(line);
  for (const path of many) rmSync(path, { recursive: true });
  expect(stdout).toBe(`3100\ntext\n0\n${'Read-only\n'.repeat(3)}`);
});

test('starts inside itself, or else says that it is confined already', async () => {
  const nested = (prefix, flags = []) =>
    world.terminal.sh([
      ...shellUnder('exec "$@"'),
      'sh',
      ...prefix,
      ...shellUnder('echo x >nested; cw run --status', flags),
    ]);
  const old = onKernel(world, KERNELS[1]);
  expect((await nested([])).stdout).toContain('guarded and confined');
  expect((await nested(old)).stderr).toMatch(/confined already[^]*--no-confine/);
  expect((await nested(old, ['--no-confine'])).stdout).toContain('guarded and confined');
});

test('leaves only the files that it made, even if the agent stops at once', async () => {
  const start = (line) => world.terminal.ok([...onKernel(world, KERNELS[1]), ...shellUnder(line)]);
  const kept = await start('echo kept >"$TMPDIR/file"; echo "$TMPDIR"');
  const [empty, memory] = (await start('echo "$TMPDIR"; echo /dev/shm/cmdwarden-*')).split('\n');
  await world.terminal.ok('cw agent stop');
  await waitFor('its folders to go', () => ![empty, memory].some(existsSync));
  expect(memory).toMatch(/-run-\d+-\d+$/);
  expect([dirname(empty), world.read(`${kept}/file`)]).toEqual([world.env.TMPDIR, 'kept\n']);
});
