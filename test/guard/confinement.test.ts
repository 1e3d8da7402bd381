import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Screen, startDisplay, startKeyring, waitFor, worlds } from '../rig';

const startWorld = worlds('all');
const REFUSED = /Permission denied|not permitted|cross-device|open display/i;
let world, screen, bystander, dockerSocket, sshSocket;

const python = (code) => `/usr/bin/python3 -c '${code}'`;
const systemCall = (call) =>
  python(
    `import ctypes,os,sys; c=ctypes.CDLL(None,use_errno=True); c.${call}<0 and sys.exit(os.strerror(ctypes.get_errno()))`,
  );
const connectTo = (address) => python(`import socket; socket.socket(socket.AF_UNIX).connect("${address}")`);
const command = (line, flags = []) => ['cw', 'run', 'claude', '--command', '/bin/sh', ...flags, '--', '-ec', line];
const inside = (line, flags = [], options = {}) => world.terminal.sh(command(line, flags), options);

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
  };
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  symlinkSync(world.path('.cache/dotfiles/zshrc'), world.path('.zlogin'));
  // All in folders that the harness may write, where only the rule for sockets keeps it out.
  [dockerSocket, sshSocket] = ['docker.sock', 'ssh.sock'].map((name) => join(world.env.TMPDIR, name));
  bystander = world.system.start('echo $$; exec sleep 600');
  world.system.start(['ssh-agent', '-D', '-a', sshSocket]);
  [screen] = await Promise.all([Screen.open(world), startKeyring(world), startDisplay(world), listenOn(dockerSocket)]);
  await world.terminal.ok('secret-tool store --label=test service test', { input: 'in-the-keyring' });
  await bystander.waitForStdout('\n');
  await waitFor('the ssh agent', () => existsSync(sshSocket));
});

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
  ],
  "write CmdWarden's files": () => [
    ': >>~/.cmdwarden/policy.json',
    ': >>~/.cmdwarden/launch.json',
    ': >~/.cmdwarden/bin/planted',
    ': >~/.cmdwarden/run/planted',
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

describe('a confined harness', () => {
  const outcomes = { confined: {}, free: {} };

  // One start for all the tries, each of which reports its status and its error.
  beforeAll(async () => {
    const tries = Object.entries(CANNOT).flatMap(([what, lines]) => lines().map((line) => ({ what, line })));
    const script = tries.map(({ line }) => `said=$( (${line.trim()}) 2>&1 >/dev/null); echo $? $said`).join('\n');
    for (const [mode, flags] of [
      ['confined', []],
      ['free', ['--no-confine']],
    ]) {
      const results = (await world.terminal.ok(command(`set +e\n${script}`, flags))).split('\n');
      tries.forEach(({ what, line }, index) => (outcomes[mode][what] ??= []).push([line, results[index]]));
    }
  });

  test('is not root', async () => expect((await inside('id -u')).stdout).toMatch(/^[1-9]/));

  test.each(Object.keys(CANNOT))('cannot %s, and can with --no-confine', (what) => {
    const lines = CANNOT[what]();
    const refusal = expect.stringMatching(new RegExp(`^[1-9].*(${REFUSED.source})`, 'i'));
    expect(outcomes.confined[what]).toEqual(lines.map((line) => [line, refusal]));
    expect(outcomes.free[what]).toEqual(lines.map((line) => [line, expect.stringMatching(/^0/)]));
  });

  test('cannot type into the terminal, and can with --no-confine', async () => {
    const type = python('import fcntl,termios; fcntl.ioctl(0,termios.TIOCSTI,b"#")');
    const script = world.write('widgets/type.sh', `#!/bin/sh\n${type} 2>&1 | tail -1; echo "tried $1"\n`, 0o755);
    await screen.type(`cw run claude --command ${script} -- once`);
    await screen.waitFor(/Operation not permitted\ntried once/);
    await screen.type(`cw run claude --no-confine --command ${script} -- twice`);
    // A kernel with dev.tty.legacy_tiocsti=0 refuses it to everyone, with another error.
    await screen.waitFor(/tried twice\n\$ #|Input\/output error\ntried twice/);
  });

  test('works in its project, its settings and temporary folders, with sockets and children of its own', async () => {
    const line = `
      mkdir -p a/b; echo x >a/b/file; mv a/b/file moved; git add moved; git commit -qm Inside; git log -1 --format=%s
      echo {} >~/.claude/settings.json; echo {} >~/.claude.json; cat ~/.claude/.credentials.json ~/.ssh/id_ed25519.pub ~/.npmrc
      rm "$(mktemp)"; echo x >~/.npm/file
      sleep 600 & kill $!
      ssh-agent -a own.sock sh -c 'ssh-add -D' 2>/dev/null
      echo "[$DISPLAY$DBUS_SESSION_BUS_ADDRESS$SSH_AUTH_SOCK]"`;
    expect(await inside(line, [], { env: { SSH_AUTH_SOCK: sshSocket } })).toMatchObject({
      stdout: 'Inside\n{"accessToken":"its-own-login"}\na public key\nfund=false\n[]\n',
      stderr: '',
    });
  });

  test('commits from a subfolder of a worktree, and a rewritten .git opens nothing', async () => {
    await world.terminal.ok('git worktree add -q ../tree && mkdir ../tree/sub && git init -q ../victim');
    const cwd = world.path('tree/sub');
    expect(await inside('touch ../new; git add ../new; git commit -qm New', [], { cwd })).toMatchObject({ status: 0 });
    world.write('tree/.git', `gitdir: ${world.path('victim/.git')}\n`);
    expect((await inside('touch ~/victim/.git/planted', [], { cwd })).stderr).toMatch(REFUSED);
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
    const env = { ALIAS_TOKEN: 'Hy6Ju8Ki2Lo4Pq9Zx' };
    expect(await inside('cat ~/.bash_aliases', [], { env })).toMatchObject({
      stdout: '',
      stderr: expect.stringMatching(REFUSED),
    });
    expect((await inside('true', ['--dry-run'], { env })).stdout).toContain('~/.bash_aliases holds a credential');
  });
});

test('where the kernel has no Landlock, it says so, stores nothing, and needs --no-confine', async () => {
  // A seccomp filter answers landlock_create_ruleset with ENOSYS, as such a kernel does.
  const withoutLandlock = `
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7fff0000)]
program = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, struct.pack('HP', 4, ctypes.addressof(program))) == 0
os.execvp(sys.argv[1], sys.argv[1:])`;
  const start = (flags) =>
    world.terminal.sh(['/usr/bin/python3', '-c', withoutLandlock, ...command('echo ran', flags)], {
      env: { SOME_TOKEN: 'Wj7Rk2Lp9Xc4Vb6Nm1Qz' },
    });
  expect(await start([])).toMatchObject({
    status: 77,
    stdout: '',
    stderr: expect.stringMatching(/CW_NO_CONFINEMENT: .*no Landlock[^]*--no-confine/),
  });
  expect(await world.terminal.ok('cw secrets')).not.toContain('SOME_TOKEN');
  expect((await start(['--no-confine'])).stdout).toBe('ran\n');
});

test('inside, a stopped agent is not started again', async () => {
  const running = world.terminal.start(command('echo ready; read go; gh api user'), { input: null });
  await running.waitForStdout('ready');
  await world.terminal.ok('cw agent stop');
  running.write('go\n');
  expect((await running.done).stderr).toContain('CW_SANDBOXED');
  expect(existsSync(world.paths.socket)).toBe(false);
});
