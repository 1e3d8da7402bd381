import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Screen, startDisplay, startKeyring, waitFor, worlds } from '../rig';
import { ARRANGEMENTS, KERNELS, onKernel, python, shellUnder } from './kernels';

const startWorld = worlds('all');
const REFUSED = /Permission denied|not permitted|Read-only|cross-device|busy|refused|No such|open display|no server/i;
let world, screen, bystander, dockerSocket, sshSocket, projectSocket, otherTerminal, otherRun;

const systemCall = (call) =>
  python(
    `import ctypes,os,sys; c=ctypes.CDLL(None,use_errno=True); c.${call}<0 and sys.exit(os.strerror(ctypes.get_errno()))`,
  );
const connectTo = (address) => python(`import socket; socket.socket(socket.AF_UNIX).connect("${address}")`);

function listenOn(path) {
  const server = `require('net').createServer((client) => client.end()).listen(process.argv[1], () => console.log('ready'))`;
  return world.system.start([process.execPath, '-e', server, path]).waitForStdout('ready');
}

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.clone();
  await world.harden();
  const files = {
    '.aws/credentials': '[default]\naws_secret_access_key = Wj7Rk2Lp9Xc4Vb6Nm1Qz\n',
    '.netrc': 'machine example.com password Wj7Rk2Lp9Xc4\n',
    '.ssh/id_ed25519': 'a private key\n',
    '.ssh/id_ed25519.pub': 'a public key\n',
    '.codex/auth.json': '{}\n',
    '.claude/.credentials.json': '{"accessToken":"its-own-login"}\n',
    '.local/share/keyrings/other.keyring': 'sealed\n',
    '.npmrc': 'fund=false\n',
    '.cache/dotfiles/zshrc': '',
    'notes/todo': '',
    '.docker/desktop/settings': '',
  };
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  symlinkSync(world.path('.cache/dotfiles/zshrc'), world.path('.zlogin'));
  // All in folders that the harness may write, where only the rule for sockets keeps it out.
  [dockerSocket, sshSocket] = ['docker.sock', 'agents/ssh.sock'].map((name) => join(world.env.TMPDIR, name));
  world.mkdir(dirname(sshSocket));
  projectSocket = world.path('widgets/service.sock');
  bystander = world.system.start('echo $$; exec sleep 600');
  world.system.start(['ssh-agent', '-D', '-a', sshSocket]);
  [screen] = await Promise.all([
    Screen.open(world),
    startKeyring(world),
    startDisplay(world),
    listenOn(dockerSocket),
    listenOn(projectSocket),
  ]);
  otherTerminal = await screen.tmux('display', '-p', '#{pane_tty}');
  otherRun = await world.terminal.ok('mktemp -p /dev/shm');
  await world.terminal.ok('secret-tool store --label=test service test', { input: 'in-the-keyring' });
  await bystander.waitForStdout('\n');
  await waitFor('the ssh agent', () => existsSync(sshSocket));
});

afterAll(() => rmSync(otherRun));

const bus = () => `DBUS_SESSION_BUS_ADDRESS=${world.env.DBUS_SESSION_BUS_ADDRESS}`;
const CANNOT = {
  'read the vault': () => [
    'cat ~/.cmdwarden/vault.json',
    'cat ~/.cmdwarden/vault.copy.json',
    'ln ~/.cmdwarden/vault.json linked',
  ],
  'read the OS keyring': () => [
    `${bus()} secret-tool lookup service test`,
    'cat ~/.local/share/keyrings/other.keyring',
    // The id of this process's own kernel keyring.
    systemCall(`syscall(${process.arch === 'x64' ? 250 : 219},0,-2,1)`),
  ],
  'read other credential files': () => [
    ...['.aws/credentials', '.netrc', '.ssh/id_ed25519', '.codex/auth.json'].map((path) => `cat ~/${path}`),
    'ln -sf ~/.netrc link; cat link',
    'cat /proc/self/root$HOME/.netrc',
  ],
  'write shell profiles': () => [
    'echo >>~/.bashrc',
    'echo >>~/.zprofile',
    'echo >>~/.cache/dotfiles/zshrc',
    'cp ~/.profile copy; mv copy ~/.profile',
    'mkdir ~/.config/autostart',
    'mv ~/.cache/dotfiles ~/.cache/moved; mv ~/.cache/moved ~/.cache/dotfiles',
  ],
  "write CmdWarden's files": () => [
    ': >>~/.cmdwarden/policy.json',
    ': >>~/.cmdwarden/launch.json',
    ': >~/.cmdwarden/bin/planted',
    ': >~/.cmdwarden/run/planted',
    `: >${join(world.mkdir(join(world.packageDir, 'owned')), 'planted')}`,
  ],
  'reach the display, by an abstract socket too': () => [
    `DISPLAY=${world.env.DISPLAY} xdotool getmouselocation`,
    connectTo(`\\0/tmp/.X11-unix/X${world.env.DISPLAY.slice(1)}`),
  ],
  'reach the session bus': () => [
    `${bus()} dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId`,
  ],
  'reach a tmux server': () => [`tmux -S ${screen.socket} list-sessions`],
  'reach the Docker socket': () => [connectTo(dockerSocket)],
  'reach a socket in its project': () => [connectTo(projectSocket)],
  'reach another ssh agent': () => [`SSH_AUTH_SOCK=${sshSocket} ssh-add -D`],
  'signal a process outside': () => [
    `kill -CONT ${bystander.stdout}`,
    `prlimit --pid ${bystander.stdout.trim()} --core=0`,
  ],
  'trace a process outside': () => [
    // PTRACE_SEIZE, which does not stop it.
    systemCall(`ptrace(0x4206,${bystander.stdout.trim()},0,0)`),
    `cat /proc/${bystander.stdout.trim()}/environ`,
  ],
};

/** What only mounts can close. */
const NOR = {
  'open another terminal': () => [`: <${otherTerminal}`],
  "read another command's files in memory": () => [`cat ${otherRun}`],
  'change the mode of a file that it may not write': () => ['chmod 644 ~/.netrc', 'chmod 644 ~/.profile'],
  'list a hidden folder': () => ['ls ~/.local/share/keyrings'],
};
const outcomes = {};

// One start for all the tries, each of which reports its status and its error. The free one changes things, so is last.
beforeAll(async () => {
  const tries = Object.entries({ ...CANNOT, ...NOR }).flatMap(([what, lines]) =>
    lines().map((line) => ({ what, line })),
  );
  const script = tries.map(({ line }) => `said=$( (${line.trim()}) 2>&1 >/dev/null); echo $? $said`).join('\n');
  const attempt = async (mode, prefix, flags) => {
    const results = (await world.terminal.ok([...prefix, ...shellUnder(`set +e\n${script}`, flags)])).split('\n');
    outcomes[mode] = {};
    tries.forEach(({ what, line }, index) => (outcomes[mode][what] ??= []).push([line, results[index]]));
  };
  for (const kernel of KERNELS) await attempt(kernel.by, onKernel(world, kernel), []);
  await attempt('free', [], ['--no-confine']);
});

describe.each(KERNELS)('confined by $by, a harness', (kernel) => {
  const table = { ...CANNOT, ...(kernel.mounts && NOR) };
  const command = (line, flags = []) => [...onKernel(world, kernel), ...shellUnder(line, flags)];
  const inside = (line, flags = [], options = {}) => world.terminal.sh(command(line, flags), options);

  test('is what the plan names', async () => {
    expect(JSON.parse(await world.terminal.ok(command('', ['--dry-run', '--json']))).confinement.by).toBe(kernel.by);
  });

  test.each(Object.keys(table))('cannot %s, and can with --no-confine', (what) => {
    const lines = table[what]();
    const refusal = expect.stringMatching(new RegExp(`^[1-9].*(${REFUSED.source})`, 'i'));
    expect(outcomes[kernel.by][what]).toEqual(lines.map((line) => [line, refusal]));
    expect(outcomes.free[what]).toEqual(lines.map((line) => [line, expect.stringMatching(/^0/)]));
  });

  test('cannot reach what is made or replaced after its start', async () => {
    // Beside one that was there at the start, as tmux and X make theirs.
    const socket = join(dirname(sshSocket), `late-${KERNELS.indexOf(kernel)}.sock`);
    const desktop = join(world.path('.docker/desktop'), basename(socket));
    // The paths come as input, since an argument that names a path in /tmp brings it into view.
    const line = `echo ready; set +e; while read path; do ${connectTo(`'$path'`)} && echo $path; done; cat ~/.netrc ~/.pgpass`;
    const running = world.terminal.start(command(line), { input: null });
    await running.waitForStdout('ready');
    await Promise.all([
      listenOn(socket),
      listenOn(desktop),
      world.terminal.ok('cd; cp .netrc .pgpass; cp .netrc new; mv new .netrc'),
    ]);
    running.write(`${socket}\n${desktop}\n`);
    running.endInput();
    expect((await running.done).stdout).toBe('ready\n');
    rmSync(world.path('.pgpass'));
  });

  test('works in its project, its settings and temporary folders, with sockets and children of its own', async () => {
    const line = `
      mkdir -p a/b; echo x >a/b/file; mv a/b/file moved; git add moved; git commit -qm Inside; git log -1 --format=%s
      echo {} >~/.claude/settings.json; echo {} >~/.claude.json; cat ~/.claude/.credentials.json ~/.ssh/id_ed25519.pub ~/.npmrc
      id -u | grep -qv ^0; rm "$(mktemp)"; git reset -q --hard HEAD~; echo x >~/.npm/file
      sleep 600 & kill $!
      ssh-agent -a own-${KERNELS.indexOf(kernel)}.sock sh -c 'ssh-add -D' 2>/dev/null
      echo "[$DISPLAY$DBUS_SESSION_BUS_ADDRESS$SSH_AUTH_SOCK]"`;
    expect(await inside(line, [], { env: { SSH_AUTH_SOCK: sshSocket } })).toMatchObject({
      stdout: 'Inside\n{"accessToken":"its-own-login"}\na public key\nfund=false\n[]\n',
      stderr: '',
    });
  });

  test('started in the home folder, still cannot write a profile', async () => {
    const outcome = await inside('echo x >notes/todo; echo wrote; echo >>.bashrc', [], { cwd: world.home });
    expect(outcome).toMatchObject({ stdout: 'wrote\n', stderr: expect.stringMatching(REFUSED) });
  });

  test('gets what the flags allow, and no more', async () => {
    const flags = ['--allow-read', '../.netrc', '--allow-write', '../notes', '--allow-socket', dockerSocket];
    const line = `cat ~/.netrc >~/notes/new; ${connectTo(dockerSocket)}; echo allowed; cat ~/.aws/credentials`;
    expect(await inside(line, flags)).toMatchObject({ stdout: 'allowed\n', stderr: expect.stringMatching(REFUSED) });
  });

  test('cannot read a profile that exports a replaced credential', async () => {
    world.write('.bash_aliases', 'export ALIAS_TOKEN=Hy6Ju8Ki2Lo4Pq9Zx\n');
    expect(await inside('cat ~/.bash_aliases', [], { env: { ALIAS_TOKEN: 'Hy6Ju8Ki2Lo4Pq9Zx' } })).toMatchObject({
      stdout: '',
      stderr: expect.stringMatching(REFUSED),
    });
  });
});

const inside = (line, flags = [], options = {}) => world.terminal.sh(shellUnder(line, flags), options);

test('says which profile is hidden', async () => {
  const { stdout } = await inside('true', ['--dry-run'], { env: { ALIAS_TOKEN: 'Hy6Ju8Ki2Lo4Pq9Zx' } });
  expect(stdout).toContain('~/.bash_aliases holds a credential');
});

test('makes files in a project that holds a hidden one, and in /tmp with the home beneath it', async () => {
  const env = { GOOGLE_APPLICATION_CREDENTIALS: world.write('widgets/key.json', 'a key'), TMPDIR: undefined };
  const line = 'echo new >made; cat made; rm "$(mktemp -p /tmp)"; echo "[$TMPDIR]"; cat key.json';
  expect(await inside(line, [], { env })).toMatchObject({
    stdout: 'new\n[]\n',
    stderr: expect.stringMatching(REFUSED),
  });
});

test('still reads and writes its settings after a harness outside has replaced them', async () => {
  const running = world.terminal.start(shellUnder('echo ready; read go; echo 1 >~/.claude.json; cat ~/.claude.json'), {
    input: null,
  });
  await running.waitForStdout('ready');
  await world.terminal.ok('cd; echo {} >new; mv new .claude.json');
  running.write('go\n');
  expect((await running.done).stdout).toBe('ready\n1\n');
});

test.each(ARRANGEMENTS)('confined by $by, it cannot use a second mount of the home', async (kernel) => {
  const alias = dirname(world.write(join(world.root, 'mounted again/marker'), ''));
  const mounted = ['bwrap', '--dev-bind', '/', '/', '--bind', world.home, alias, ...onKernel(world, kernel)];
  const line = `set +e; printf '> '; head -c7 '${alias}/.netrc'; true >>'${alias}/.profile' && echo ' written'`;
  const seen = async (flags) => (await world.terminal.sh([...mounted, ...shellUnder(line, flags)])).stdout;
  expect([await seen([]), await seen(['--no-confine'])]).toEqual(['> ', '> machine written\n']);
});

test('with /dev/shm as its temporary folder, it still sees no other file there', async () => {
  const outcome = await inside(`rm "$(mktemp)"; echo made; cat ${otherRun}`, [], { env: { TMPDIR: '/dev/shm' } });
  expect(outcome).toMatchObject({ stdout: 'made\n', stderr: expect.stringContaining('No such file') });
});

test('runs no bwrap from PATH', async () => {
  world.write('planted/bwrap', '#!/bin/sh\ntouch "$0.ran"\n', 0o755);
  const env = { PATH: `${world.path('planted')}:${world.env.PATH}` };
  expect((await inside('', ['--dry-run'], { env })).stdout).toContain('by bubblewrap');
  expect(existsSync(world.path('planted/bwrap.ran'))).toBe(false);
});

test.each([0, 8])(
  'with Landlock %d and no mounts, it says so, stores nothing, and needs --no-confine',
  async (landlock) => {
    const start = (flags) =>
      world.terminal.sh([...onKernel(world, { landlock, mounts: false }), ...shellUnder('echo ran', flags)], {
        env: { [`SOME_${landlock}_TOKEN`]: 'Wj7Rk2Lp9Xc4Vb6Nm1Qz' },
      });
    expect(await start([])).toMatchObject({
      status: 77,
      stdout: '',
      stderr: expect.stringMatching(
        /CW_NO_CONFINEMENT: .*bubblewrap fails here.*not permitted.*Landlock[^]*--no-confine/,
      ),
    });
    expect(await world.terminal.ok('cw secrets')).not.toContain(`SOME_${landlock}_TOKEN`);
    expect((await start(['--no-confine'])).stdout).toBe('ran\n');
  },
);

test('inside, a stopped agent is not started again', async () => {
  const running = world.terminal.start(shellUnder('echo ready; read go; gh api user'), { input: null });
  await running.waitForStdout('ready');
  await world.terminal.ok('cw agent stop');
  running.write('go\n');
  expect((await running.done).stderr).toContain('CW_SANDBOXED');
  expect(existsSync(world.paths.socket)).toBe(false);
});
