// The agent's own launcher logic, on a stand-in for macOS's kernel. The recorded chains are in listings.ts.
// In the rest, paths and arguments follow `ps` listings in public: iTerm2's shell_launcher.c for its `login` line,
// hishamhm/htop issue 393 for `login` above a shell, and microsoft/vscode issues 93788 and 101555 for Electron and its
// helpers. Parents that those do not show, and all signers, are model-labelled.
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, describe, expect, jest, test } from '@jest/globals';
import { addon, end, processes, start } from './kernel';
import { LISTINGS, replay } from './listings';

jest.unstable_mockModule('../../src/platform/addon', () => ({ buildFile: undefined, loadAddon: () => addon }));
const { macos } = await import('../../src/platform/macos');
jest.unstable_mockModule('../../src/platform', () => ({ platform: macos }));
const { Launchers } = await import('../../agent/identity/launchers');

const APPLE = { signer: 'apple' };
const MICROSOFT = { signer: 'UBF8T346G9' };
const ITERM = { signer: 'H7V7XYVQ7D' };
const OTHER_USER = process.getuid() + 1;
const TERMINAL_APP = '/System/Applications/Utilities/Terminal.app';
const TERMINAL = `signed:apple:${TERMINAL_APP}`;
const CODE = '/Applications/Visual Studio Code.app';

let launchd, launchers;
beforeEach(() => {
  processes.clear();
  launchd = start(undefined, '/sbin/launchd', undefined, { ...APPLE, pid: 1, uid: 0 });
  const policy = { launchers: { [TERMINAL]: { kind: 'terminal' } } };
  launchers = new Launchers({ policy, horizon: { after: -1, mark: 1_000_001 } });
});

const shim = (from) => start(from, '/Users/me/.cmdwarden/runtime/1/cw-runner', 'gh pr list');
const launcherUnder = (from, env) => launchers.identify(shim(from).pid, env).launcher;
const sh = (from, more) => start(from, '/bin/bash', ['sh', '-c', 'gh'], { ...APPLE, ...more });
const app = (path, more) => start(launchd, path, [path], more);
const claude = (from) => start(from, '/Users/me/.local/share/claude/versions/2.1.0', 'claude', { isJob: true });

function loginShell(from, line = 'login -pf me') {
  const login = start(from, '/usr/bin/login', line, { ...APPLE, uid: OTHER_USER, leadsSession: true, tty: true });
  return start(login, '/bin/zsh', '-zsh', { ...APPLE, isJob: true });
}
const terminal = () => loginShell(app(`${TERMINAL_APP}/Contents/MacOS/Terminal`, APPLE));

function codeHelper(name) {
  const main = app(`${CODE}/Contents/MacOS/Electron`, MICROSOFT);
  const path = `${CODE}/Contents/Frameworks/${name}.app/Contents/MacOS/${name}`;
  return start(main, path, [path, '--type=utility'], MICROSOFT);
}

describe('recorded chains', () => {
  test.each([
    ['terminal', 5609, 'signed:apple:/Applications/Utilities/Terminal.app'],
    ['ghostty', 31789, 'exe:/Applications/Ghostty.app'],
    ['ghostty', 78374, 'harness:claude-code'],
    ['code', 61477, `exe:${CODE}+terminal`],
    ['code', 56641, `exe:${CODE}`],
    ['iterm', 771, 'exe:/Users/me/Library/Application Support/iTerm2/iTermServer-x'],
  ])('in %s, a command of process %i has the key %s', (name, pid, key) => {
    expect(launcherUnder(replay(launchd, LISTINGS[name])[pid]).key).toBe(key);
  });
});

describe('launchers', () => {
  test("Terminal is found through root's login, and through Xcode's tools", () => {
    const make = start(terminal(), '/Applications/Xcode.app/Contents/Developer/usr/bin/make', 'make', APPLE);
    expect(launcherUnder(sh(make))).toMatchObject({ key: TERMINAL, name: 'Terminal', kind: 'terminal' });
  });

  test('a program that runs login is still the launcher', () => {
    expect(launcherUnder(loginShell(start(terminal(), '/Users/me/bot'))).key).toBe('exe:/Users/me/bot');
  });

  test.each(['3.5.14', '3.6.11'])("iTerm2's server %s", (version) => {
    const folder = '/Users/me/Library/Application Support/iTerm2';
    const line = '/usr/bin/login -fpl me /Applications/iTerm.app/Contents/MacOS/ShellLauncher --launch_shell';
    const shell = loginShell(app(`${folder}/iTermServer-${version}`, ITERM), line);
    expect(launcherUnder(shell).key).toBe(`signed:H7V7XYVQ7D:${folder}/iTermServer-x`);
  });

  test("VS Code's terminal, its extensions and its agent differ", () => {
    const key = `signed:UBF8T346G9:${CODE}`;
    const shell = start(codeHelper('Code Helper'), '/bin/zsh', '/bin/zsh -il', { ...APPLE, tty: true });
    expect(launcherUnder(shell).key).toBe(`${key}+terminal`);
    expect(launcherUnder(codeHelper('Code Helper (Plugin)')).key).toBe(key);
    expect(launcherUnder(shell, { CURSOR_AGENT: '1' })).toMatchObject({ role: 'harness', host: `${key}+terminal` });
  });

  test.each([
    ['no signer', {}],
    ['an ad hoc signature that names the team', { ...ITERM, isAdHoc: true }],
    ['a signature that has become invalid', { ...ITERM, isInvalid: true }],
  ])("a program in a signed app's place with %s has another key", (_, signature) => {
    const path = '/Applications/iTerm.app/Contents/MacOS/iTerm2';
    expect(launcherUnder(loginShell(app(path, ITERM))).key).toBe('signed:H7V7XYVQ7D:/Applications/iTerm.app');
    expect(launcherUnder(loginShell(app(path, signature))).key).toBe('exe:/Applications/iTerm.app');
  });

  test("a script has its own key, not its interpreter's signer's", () => {
    const python = '/opt/homebrew/Cellar/python@3.13/3.13.1/Frameworks/Python.framework/Versions/3.13/Resources';
    const script = start(
      terminal(),
      `${python}/Python.app/Contents/MacOS/Python`,
      `Python ${import.meta.filename}`,
      ITERM,
    );
    expect(launcherUnder(script).key).toMatch(/^script:.*processes\.test\.ts$/);
  });

  test('a title written over the arguments names npm', () => {
    const npm = start(terminal(), '/usr/local/bin/node', ['npm install', '', ''], { signer: 'HX7739G8FX' });
    expect(launcherUnder(sh(npm))).toMatchObject({ key: 'title:npm', role: 'package-manager' });
    expect(macos.image(npm.pid).env).toEqual({ HOME: '/Users/me' });
  });

  test("only the system's sshd gives an ssh login", () => {
    const login = (path, more) => start(app(path, more), '/bin/zsh', '-zsh', { ...APPLE, tty: true });
    expect(launcherUnder(login('/usr/libexec/sshd-session', APPLE)).key).toBe('ssh:login');
    expect(launcherUnder(login('/Users/me/sshd', APPLE)).key).toBe('signed:apple:/Users/me/sshd');
    expect(launcherUnder(login('/usr/sbin/sshd', { ...APPLE, isDeleted: true })).key).not.toBe('ssh:login');
  });

  test.each(['1.2.3', '1.2.4_1', '3.5a', '20250101', 'HEAD-1a2b3c4'])(
    'a key outlives the Homebrew version %s',
    (version) => {
      const bot = start(terminal(), `/opt/homebrew/Cellar/bot/${version}/bin/bot`);
      expect(launcherUnder(bot).key).toBe('exe:/opt/homebrew/Cellar/bot/x/bin/bot');
    },
  );

  test('a running app and shell keep their key when an upgrade removes their files', () => {
    const iterm = app('/Applications/iTerm.app/Contents/MacOS/iTerm2', { ...ITERM, isDeleted: true });
    const fish = start(iterm, '/opt/homebrew/Cellar/fish/4.0.1/bin/fish', '-fish', { isDeleted: true });
    expect(launcherUnder(fish).key).toBe('signed:H7V7XYVQ7D:/Applications/iTerm.app');
  });

  test("a pane whose variables are hidden still names its tmux server's socket", () => {
    const tmux = app('/opt/homebrew/Cellar/tmux/3.5a/bin/tmux', {
      sockets: [{ path: '/private/tmp/tmux-501/default' }],
    });
    const pane = start(tmux, '/bin/zsh', '-zsh', APPLE);
    expect(macos.image(pane.pid).env).toEqual({ TMUX: `/private/tmp/tmux-501/default,${tmux.pid},0` });
  });
});

describe('the mark', () => {
  /** What is left when a shell starts a command in the background and ends. */
  function orphanOf(middle, more) {
    const orphan = sh(middle, more);
    end(middle);
    return orphan;
  }

  test("holds through a double fork, and stays off the person's shell", () => {
    const shell = terminal();
    const harness = claude(shell);
    expect(launcherUnder(sh(harness)).key).toBe('harness:claude-code');
    expect(launcherUnder(orphanOf(sh(harness))).key).toBe('harness:detached');
    expect(launcherUnder(shell).kind).toBe('terminal');
  });

  test('holds for an orphan in a session of its own, whose parent the agent has met', () => {
    const middle = sh(claude(terminal()), { leadsSession: true });
    launcherUnder(middle);
    expect(launcherUnder(orphanOf(middle, { leadsSession: true })).key).toBe('harness:detached');
  });

  test('holds for every orphan of a harness that is an app', () => {
    const desktop = app('/Applications/Codex.app/Contents/MacOS/Codex');
    expect(launcherUnder(desktop).key).toBe('harness:codex');
    expect(launcherUnder(orphanOf(sh(desktop, { leadsSession: true }))).key).toBe('harness:detached');
  });

  test('an orphan that shed it is named after the responsible app, and is never that terminal', () => {
    const harness = claude(terminal());
    launcherUnder(harness);
    expect(launcherUnder(orphanOf(sh(harness, { leadsSession: true })))).toMatchObject({
      key: `${TERMINAL}+orphan`,
      name: 'a command that left Terminal',
      kind: null,
      role: 'service',
    });
  });

  test("does not pass to a stranger that gets a harness's pid", () => {
    const shell = terminal();
    const harness = claude(shell);
    launcherUnder(harness);
    end(harness);
    expect(launcherUnder(sh(shell, { pid: harness.pid })).kind).toBe('terminal');
  });
});

describe('peers', () => {
  const peerOf = (more) =>
    macos.socketPeer({ _handle: { fd: start(launchd, '/bin/peer', 'peer', { pid: 7, ...more }).pid } });

  test("the audit token must be this user's, and of the program that has the pid now", () => {
    expect([peerOf(), peerOf({ uid: OTHER_USER }), peerOf({ versionAtConnect: -5 })]).toEqual([
      7,
      undefined,
      undefined,
    ]);
  });

  test.each(['127.0.0.1', '::1'])('the owner of a connection on %s holds its very end', (host) => {
    const holder = (near, far, more) => app('/bin/client', { sockets: [{ path: '/s' }, { near, far }], ...more }).pid;
    const socket = { remoteAddress: host, remotePort: 50_123, localPort: 8080 };
    const other = host === '::1' ? '127.0.0.1' : '::1';
    holder([host, 8080], [host, 50_123]);
    holder([other, 50_123], [other, 8080]);
    holder(['127.0.0.2', 50_123], [host, 8080]);
    holder([host, 50_123], [host, 8080], { uid: OTHER_USER });
    expect(macos.isOwnLoopback(socket)).toBe(false);
    const client = holder([host, 50_123], [host, 8080]);
    expect(macos.loopbackPeer(socket, macos.tree(1))).toBe(client);
    expect(macos.loopbackPeer(socket, macos.tree(terminal().pid))).toBeUndefined();
  });

  test('a zombie has ended, and the newest process comes first whatever its pid', () => {
    const [older, zombie, newer] = [{ pid: 99_998 }, { isZombie: true }, { pid: 5 }].map((more) => app('/bin/a', more));
    expect(macos.status(zombie.pid)).toBeUndefined();
    expect(macos.status(newer.pid)).toMatchObject({ start: newer.start, parent: 1, name: 'a', hasTerminal: false });
    expect(macos.allProcesses()).toEqual([newer.pid, older.pid, 1]);
  });

  test('a socket whose path is too long for an address is reached, and the folder stays', async () => {
    const root = fs.mkdtempSync(join(tmpdir(), 'cw-macos-'));
    const [before, folder] = [process.cwd(), join(root, 'é '.repeat(60))];
    const server = createServer((socket) => socket.end('hello')).listen(join(root, 's'));
    try {
      await once(server, 'listening');
      fs.mkdirSync(folder);
      fs.renameSync(join(root, 's'), join(folder, 's'));
      const [data] = await once(await macos.connect({ socket: join(folder, 's') }), 'data');
      expect([String(data), process.cwd()]).toEqual(['hello', before]);
      await expect(macos.connect({ socket: join(folder, 'no/s') })).rejects.toMatchObject({ code: 'ENOENT' });
    } finally {
      server.close();
      fs.rmSync(root, { recursive: true });
    }
  });
});
