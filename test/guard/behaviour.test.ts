import { createServer } from 'node:http';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Screen, waitFor, worlds } from '../rig';
import { ARRANGEMENTS, onKernel, python, shellUnder } from './kernels';

const TOKEN = 'Zq8Lm2Xv7Rt4Kw9Bn3Yc6Hd';
const startWorld = worlds('all');
let world, screen, port;

beforeAll(async () => {
  world = await startWorld();
  world.login();
  await world.clone();
  await world.harden();
  screen = await Screen.open(world);
  port = await world.listen(
    createServer(({ headers }, response) => response.end(`${headers.authorization?.length}\n`)),
  );
  const type = python('import fcntl,termios; fcntl.ioctl(0,termios.TIOCSTI,b"#")');
  world.write('widgets/type.sh', `#!/bin/sh\n${type} 2>&1 | tail -1\n`, 0o755);
  // Like a real harness, it takes Ctrl-C itself, and stops its own group when asked.
  const harness = `#!/usr/bin/python3
import os, signal, sys
os.system("./type.sh; script -qc tty /dev/null; stty size </dev/tty >/dev/stderr")
def interrupted(*_):
    print("interrupted")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.signal(signal.SIGINT, interrupted)
signal.signal(signal.SIGWINCH, lambda *_: print("columns", os.get_terminal_size().columns))
print("ready")
for line in sys.stdin:
    if line == "pause\\n": os.kill(0, signal.SIGTSTP)
    print("got", line, end="")
`;
  world.write('widgets/harness.py', harness, 0o755);
});

describe.each(ARRANGEMENTS)('confined by $by', (kernel) => {
  const command = (line, flags = []) => [...onKernel(world, kernel), ...shellUnder(line, flags)];
  const isRunning = async (pattern) => (await world.system.sh(['pgrep', '-f', pattern])).status === 0;

  test('it is the harness, with the network, the shims, the proxy, its allowed command and templates', async () => {
    world.write('widgets/app.tpl', 'key=cw://STRIPE_API_KEY\n');
    const line = `cw run --status; cw whoami --json | grep -m1 -o harness:claude-code
      gh api user -q .login; gh auth status >/dev/null
      cd "$(mktemp -d)"; git clone -q ${world.github.cloneUrl('acme/widgets')} .; git fetch -q; cd "$OLDPWD"
      curl -s -H "Authorization: $STRIPE_API_KEY" http://127.0.0.1:${port}/
      ${python('import socket; s=socket.create_server(("127.0.0.1",0)); socket.create_connection(s.getsockname())')}
      cw inject -- printenv STRIPE_API_KEY; cw inject --template FILE=app.tpl -- sh -c 'cat $FILE'`;
    const env = { STRIPE_API_KEY: TOKEN, STRIPE_API_BASE: `http://127.0.0.1:${port}` };
    const flags = ['--allow-command', 'printenv', '--allow-command', 'sh'];
    const { stdout, stderr } = await world.terminal.sh(command(line, flags), { env });
    const masked = '[CmdWarden: STRIPE_API_KEY]';
    expect([stderr, ...stdout.trim().split('\n')]).toEqual([
      '',
      'This shell is guarded and confined, under claude-code.',
      'harness:claude-code',
      'tester',
      `${TOKEN.length}`,
      masked,
      `key=${masked}`,
    ]);
  });

  test('a server that it starts on loopback answers outside', async () => {
    const server =
      's=socket.create_server(("127.0.0.1",0)); print(s.getsockname()[1],flush=True); s.accept()[0].send(b"hi")';
    const running = world.terminal.start(command(python(`import socket; ${server}`)));
    await running.waitForStdout('\n');
    expect(await world.terminal.ok(['bash', '-c', `cat </dev/tcp/127.0.0.1/${running.stdout.trim()}`])).toBe('hi');
  });

  test('what it leaves running goes on, marked, and nothing else is left', async () => {
    const later =
      'until [ -e gone ]; do sleep 0.05; done; curl -s $HTTPS_PROXY; echo curl $? >left; cw whoami --json >>left';
    await world.terminal.ok(command(`rm -f gone left; (setsid sh -c '${later}' &) >/dev/null 2>&1`));
    world.write('widgets/gone', '');
    await waitFor('every process to end', async () => !(await isRunning('cw-runner --(confine|hold)|-e gone')));
    expect(world.read('widgets/left')).toMatch(/^curl 0[^]*harness:detached/);
  });

  test('arguments, input, exit status and signals are those of the harness', async () => {
    const words = ['--help', '--json', '', 'a b', '--'];
    const argv = [...command('printf "[%s]" "$@"; cat; exit 143'), 'sh', ...words];
    expect(await world.terminal.sh(argv, { input: 'in' })).toMatchObject({
      status: 143,
      stdout: '[--help][--json][][a b][--]in',
      stderr: '',
    });
    const running = world.terminal.start(
      command('trap "echo told; exec sleep 601" USR1; echo ready; while :; do sleep 0.05; done'),
    );
    await running.waitForStdout('ready');
    running.kill('SIGUSR1');
    await running.waitForStdout('told');
    running.kill('SIGKILL');
    expect((await running.done).signal).toBe('SIGKILL');
  });

  test('a signal to its own group does not reach the script that started it', async () => {
    const signalling = command('trap "echo inside" USR1; kill -USR1 0');
    const script = ['setsid', '-w', 'sh', '-c', 'trap "echo outside" USR1; "$@"; :', 'sh'];
    expect(await world.terminal.ok([...script, ...signalling])).toBe('inside');
  });

  test('it cannot type into the terminal, which is its own, with resizing, Ctrl-Z and Ctrl-C', async () => {
    const step = async (action, shown) => (await action, screen.waitFor(shown));
    const start = `clear; ${onKernel(world, kernel).join(' ')} cw run claude --command ./harness.py`;
    await step(
      screen.type(start),
      /is guarded and confined[^]*Operation not permitted\n\/dev\/pts\/\d+\n\d+ \d+\nready/,
    );
    const columns = 100 + ARRANGEMENTS.indexOf(kernel);
    await step(screen.tmux('resize-window', '-x', `${columns}`), `columns ${columns}`);
    await step(screen.press('C-z'), /\^Z\n.*Stopped[^]*\n\$/);
    await screen.type('fg');
    await step(screen.type('pause'), /Stopped[^]*Stopped[^]*\n\$/);
    await step(screen.type('fg'), 'got pause');
    await step(screen.press('C-c'), 'interrupted');
    await step(screen.type('alive'), 'got alive');
    await step(screen.press('C-c'), /\^C\n\$/);
    await step(screen.type('s=$?; clear; echo "ended $s"'), /^ended 130/);
  });
});

test('with --no-confine it can signal that script, and type into the terminal', async () => {
  const script = ['setsid', '-w', 'sh', '-c', 'trap "echo outside" USR1; "$@"; :', 'sh'];
  expect(await world.terminal.ok([...script, ...shellUnder('trap "" USR1; kill -USR1 0', ['--no-confine'])])).toBe(
    'outside',
  );
  await screen.type('cw run claude --no-confine --command ./type.sh');
  // A kernel with dev.tty.legacy_tiocsti=0 refuses it to everyone, with another error.
  await screen.waitFor(/\$ #|Input\/output error/);
});
