import { describe, expect, test } from '@jest/globals';
import {
  bash,
  daemon,
  editor,
  editorShell,
  GNOME_TERMINAL,
  hidden,
  launcherOf,
  node,
  proc,
  remoteEditor,
  SESSION,
  sh,
  SSHD,
  TERMINAL_KEY,
  tool,
  VS_CODE,
} from './chains';

const kinds = { [TERMINAL_KEY]: 'terminal' };
const inTerminal = (ancestors, options) => launcherOf([...ancestors, ...GNOME_TERMINAL], { kinds, ...options });
const CLAUDE = proc('/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe', 'claude');

describe('terminals', () => {
  test.each([
    [TERMINAL_KEY, GNOME_TERMINAL],
    ['exe:/usr/bin/konsole', [proc('/usr/bin/zsh'), daemon('/usr/bin/konsole'), ...SESSION]],
    ['exe:/usr/bin/kitty', [proc('/usr/bin/fish'), daemon('/usr/bin/kitty'), ...SESSION]],
    ['script:/usr/bin/terminator', [bash(), daemon('/usr/bin/python3.11', 'python3 /usr/bin/terminator'), ...SESSION]],
    ['system:login', [bash('-bash'), hidden('login'), hidden('systemd')]],
    ['system:Relay+terminal', [bash('-bash'), hidden('Relay(812)'), hidden('SessionLeader'), hidden('systemd')]],
    ['system:init+terminal', [bash('-bash'), hidden('init'), hidden('init'), hidden('init')]],
  ])('%s', (key, chain) => expect(launcherOf(chain).key).toBe(key));

  test.each([
    ['make', [sh('git push'), tool('make', 'release')]],
    ['lazygit', [proc('/home/me/go/bin/lazygit')]],
    ['vim', [bash(['bash', '-c', 'git push']), proc('/usr/bin/vim.basic', 'vim')]],
    ["neovim's own terminal", [bash(), tool('nvim', '--embed'), tool('nvim')]],
    ['helix', [sh('git push'), tool('hx')]],
    ['a git hook', [bash('bash .git/hooks/pre-push'), tool('git', 'push')]],
    [
      'a shell script, env, xargs and timeout',
      [tool('timeout'), tool('xargs'), tool('env'), bash('bash ./release.sh')],
    ],
    ['sudo', [hidden('sudo'), hidden('sudo')]],
    ['GNU parallel', [sh('git fetch'), proc('/usr/bin/perl', 'perl /usr/bin/parallel')]],
  ])('%s is seen through', (_, chain) =>
    expect(inTerminal(chain)).toMatchObject({ key: TERMINAL_KEY, kind: 'terminal' }),
  );

  test.each([
    ['title:npm', [sh('gh auth token'), node(['npm install'])]],
    ['title:npm', [sh('gh pr list'), node(['npm exec some-tool'])]],
    ['package:/usr/lib/node_modules/pnpm', [sh('gh pr list'), node('node /usr/lib/node_modules/pnpm/bin/pnpm.cjs i')]],
    ['script:/usr/share/yarn/bin/yarn.js', [sh('gh pr list'), node('node /usr/share/yarn/bin/yarn.js')]],
    ['exe:/home/me/.bun/bin/bun', [sh('gh pr list'), proc('/home/me/.bun/bin/bun', 'bun i', {})]],
    ['module:pip', [proc('/usr/bin/python3.11', 'python3 -m pip install .')]],
    ['exe:/usr/bin/cargo', [tool('cargo', 'build')]],
    ['exe:/usr/bin/cargo', [sh('git fetch'), tool('make'), tool('cargo', 'build')]],
    ['script:/home/me/app/watch.js', [node('node watch.js')]],
    ['exe:/usr/bin/node', [node('node -e code')]],
  ])('%s is a launcher of its own', (key, chain) => {
    const links = { '/home/me/app/i': false };
    expect(inTerminal(chain, { links })).toMatchObject({ key, kind: null });
  });

  test.each([
    ['npm install', 'install'],
    ['npm ci', 'install'],
    ['npm it', 'install'],
    ['npm run add', undefined],
    ['npm test', undefined],
    ['npm --prefix app install', 'install'],
    ['npm install exec', 'install'],
    ['npm exec cmdwarden harden gh', 'exec'],
    ['npm run release', undefined],
  ])('`%s` has the task %s', (title, task) => {
    expect(inTerminal([node([title])]).process.program.task).toBe(task);
  });

  test('cron and a detached command are services', () => {
    expect(launcherOf([sh('git fetch'), hidden('cron'), hidden('systemd')]).role).toBe('service');
    expect(launcherOf(SESSION).role).toBe('service');
  });

  test('a mark outranks an enrolled terminal', () => {
    expect(inTerminal([], { marked: true })).toMatchObject({ key: 'harness:detached', kind: null });
  });
});

describe('harnesses', () => {
  const codex = (version) =>
    proc(`/home/me/.nvm/versions/node/v${version}/lib/node_modules/@openai/codex-linux-x64/vendor/bin/codex`);
  test.each([
    ['claude-code', CLAUDE],
    ['claude-code', proc('/home/me/.local/share/claude/versions/2.1.3', 'claude')],
    ['claude-code', proc('/home/me/.local/share/claude/versions/2.2.0', 'claude')],
    ['claude-code', node(['claude'])],
    ['claude-code', node('node /home/me/.npm/_npx/5f2a/node_modules/@anthropic-ai/claude-code/cli.js')],
    ['codex', codex('20.19.0')],
    ['codex', codex('22.3.1')],
    ['gemini', node('node --max-old-space-size=8192 /usr/lib/node_modules/@google/gemini-cli/bundle/gemini.js')],
    ['copilot', proc('/usr/lib/node_modules/@github/copilot-linux-x64/copilot')],
    ['opencode', proc('/usr/lib/node_modules/opencode-ai/bin/opencode.exe')],
    [
      'cursor',
      proc(
        '/home/me/.local/share/cursor-agent/versions/2026.1.2-ab12/node',
        'node /home/me/.local/share/cursor-agent/versions/2026.1.2-ab12/index.js',
      ),
    ],
  ])('%s keeps its key however it was installed (%#)', (id, harness) => {
    expect(inTerminal([bash('bash -c gh'), harness])).toMatchObject({
      key: `harness:${id}`,
      kind: null,
      markable: true,
    });
  });

  test.each([
    ['a terminal that it opened', GNOME_TERMINAL.slice(0, 2)],
    ['make and npm', [sh('gh'), node(['npm test']), tool('make')]],
    ['another harness that it started', [bash('bash -c gh'), proc('/usr/bin/codex')]],
    ['its sandbox', [bash('bash -c gh'), tool('bwrap'), tool('bwrap'), sh('bwrap')]],
  ])('it is the launcher through %s', (_, chain) =>
    expect(inTerminal([...chain, CLAUDE]).key).toBe('harness:claude-code'),
  );

  test('any program that was enrolled as one counts from any depth', () => {
    const key = 'script:/home/me/bot.py';
    const chain = [tool('cargo'), proc('/usr/bin/python3.11', 'python3 /home/me/bot.py')];
    expect(inTerminal(chain, { kinds: { [key]: 'ai-harness' } })).toMatchObject({ key, kind: 'ai-harness' });
  });

  test("a marker lowers a terminal, and does not borrow a harness's enrolment", () => {
    const options = { env: { CLAUDE_CODE_SESSION_ID: '1' }, kinds: { ...kinds, 'harness:claude-code': 'ai-harness' } };
    expect(inTerminal([], options)).toMatchObject({
      key: `harness:claude-code@${TERMINAL_KEY}`,
      kind: null,
      markable: false,
    });
  });

  test.each([
    ['/opt/bot-1.2.3/bot', '/opt/bot-1.10.0/bot'],
    [`/nix/store/${'a'.repeat(32)}-kitty-0.35.2/bin/kitty`, `/nix/store/${'b'.repeat(32)}-kitty-0.36.0/bin/kitty`],
    ['/snap/alacritty/140/bin/alacritty', '/snap/alacritty/152/bin/alacritty'],
    ['/home/linuxbrew/.linuxbrew/Cellar/bot/1.2.3_1/bin/bot', '/home/linuxbrew/.linuxbrew/Cellar/bot/1.3/bin/bot'],
    ['/tmp/.mount_CursorAb12Cd/usr/share/cursor/cursor', '/tmp/.mount_CursorZz98Yx/usr/share/cursor/cursor'],
    ['/opt/bot-1.2.3-beta.1/bot', '/opt/bot-1.2.3/bot'],
  ])('an upgrade of %s keeps the key', (before, after) => {
    expect(launcherOf([proc(before)]).key).toBe(launcherOf([proc(after)]).key);
  });

  test('two scripts of one interpreter have two keys', () => {
    expect(launcherOf([node('node /tmp/run-1/a.js')]).key).not.toBe(launcherOf([node('node /tmp/run-2/a.js')]).key);
  });
});

describe.each([
  [
    'VS Code',
    VS_CODE,
    'exe:/usr/share/code/code',
    'vscode',
    { COPILOT_AGENT: '1', AI_AGENT: 'github_copilot_vscode_agent' },
  ],
  ['Cursor', editor('/usr/share/cursor/cursor'), 'exe:/usr/share/cursor/cursor', 'cursor', { CURSOR_AGENT: '1' }],
  ['VS Code over ssh', remoteEditor('ab12'), 'exe:/home/me/.vscode-server', 'vscode', { COPILOT_AGENT: '1' }],
])('%s', (_, host, key, id, marker) => {
  const options = { kinds: { [`${key}+terminal`]: 'terminal' } };
  const person = { key: `${key}+terminal`, kind: 'terminal', markable: false };

  test("the person's terminal is apart from the editor's own git and its tasks", () => {
    expect(launcherOf([editorShell(), ...host], options)).toMatchObject(person);
    expect(launcherOf([proc('/usr/bin/zsh', 'zsh -il'), ...host], options)).toMatchObject(person);
    expect(
      launcherOf([proc('/usr/bin/fish', ['fish', '--init-command', 'source x.fish']), ...host], options),
    ).toMatchObject(person);
    expect(
      launcherOf(
        [proc('/opt/microsoft/powershell/7/pwsh', ['pwsh', '-noexit', '-command', '. x.ps1']), ...host],
        options,
      ),
    ).toMatchObject(person);
    expect(launcherOf(host, options)).toMatchObject({ key, kind: null });
    expect(launcherOf([bash('bash -c make'), ...host], options)).toMatchObject({ key, kind: null });
  });

  test('CLAUDECODE alone leaves the person a person', () => {
    expect(launcherOf([editorShell({ CLAUDECODE: '1' }), ...host], options)).toMatchObject(person);
  });

  test('its agent is the topmost shell with a marker, even under env -i, and the editor is never marked', () => {
    const agentShell = editorShell(marker);
    const launcher = launcherOf([bash(), bash('bash', marker), agentShell, ...host], options);
    expect(launcher).toMatchObject({ key: `harness:${id}@${key}+terminal`, kind: null, markable: true });
    expect(launcher.process.pid).toBe(host.length + 1);
    expect(launcherOf([editorShell(), ...host], { kinds: { [key]: 'ai-harness' } }).markable).toBe(false);
  });

  test('a harness in its terminal is that harness', () => {
    expect(launcherOf([bash('bash -c gh'), CLAUDE, editorShell(), ...host], options).key).toBe('harness:claude-code');
  });
});

describe('ssh', () => {
  const options = { kinds: { 'ssh:login': 'terminal', 'ssh:command': 'terminal' } };

  test.each([[SSHD], [[hidden('sshd-session', false), hidden('sshd-session'), hidden('sshd')]]])(
    'a login is one (%#)',
    (sshd) => {
      expect(launcherOf([tool('make'), bash('-bash'), ...sshd], options)).toMatchObject({
        key: 'ssh:login',
        kind: 'terminal',
      });
    },
  );

  test.each([
    ['a command', [{ ...bash('bash -c gh'), tty: false }]],
    ['a command that the shell became', []],
    ['a command with a terminal', [bash('bash -c gh')]],
    ['a shell as the command', [bash('bash -il')]],
    ['a login with commands piped in', [{ ...bash('-bash'), tty: false }]],
  ])('%s is never a terminal', (_, chain) => {
    expect(launcherOf([...chain, ...SSHD], { ...options, env: {} })).toMatchObject({ key: 'ssh:command', kind: 'app' });
  });

  test('a program that only calls itself sshd is not a login', () => {
    const chain = [bash('-bash'), hidden('sshd', false), ...SESSION];
    expect(launcherOf(chain, options).kind).toBeNull();
  });
});
