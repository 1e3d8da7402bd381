// Processes as /proc shows them. Those of desktop programs follow their documented layouts and were not captured live.
import { basename } from 'node:path';
import { chooseLauncher } from '../../src/launcher/choose';
import { harnessMarkedIn } from '../../src/launcher/harnesses';
import { programOf } from '../../src/launcher/program';

export function proc(executable, line = executable, more = {}) {
  const argv = Array.isArray(line) ? line : line.split(' ');
  return {
    executable,
    argv,
    name: basename(executable).slice(0, 15),
    env: {},
    cwd: '/home/me/app',
    tty: true,
    ...more,
  };
}

/** Another user's process, or one that forbids inspection: it shows no program. */
export const hidden = (name, privileged = true) => ({ name, argv: [name], env: {}, privileged, tty: false });
export const daemon = (executable, line) => proc(executable, line, { tty: false });
export const node = (line, more) => proc('/usr/bin/node', line, more);
export const bash = (line = 'bash', env = {}) => proc('/usr/bin/bash', line, { env });
export const sh = (command, env = {}) => proc('/usr/bin/dash', ['sh', '-c', command], { env });
export const tool = (name, args = '') => proc(`/usr/bin/${name}`, `${name} ${args}`.trim());

export const SESSION = [daemon('/usr/lib/systemd/systemd', 'systemd --user'), hidden('systemd')];
export const GNOME_TERMINAL = [bash(), daemon('/usr/libexec/gnome-terminal-server'), ...SESSION];
export const TERMINAL_KEY = 'exe:/usr/libexec/gnome-terminal-server';

/** Two generations of helpers run the editor's own program: its pty host or extension host, and its main process. */
export const editor = (path) => [daemon(path, `${path} --type=utility`), daemon(path), ...SESSION];
export const VS_CODE = editor('/usr/share/code/code');
export const editorShell = (env) => bash('bash --init-file /usr/share/code/shellIntegration-bash.sh', env);

export function remoteEditor(commit) {
  const server = `/home/me/.vscode-server/cli/servers/Stable-${commit}/server`;
  const helpers = ['out/bootstrap-fork --type=ptyHost', 'out/server-main.js'];
  return [...helpers.map((script) => daemon(`${server}/node`, `${server}/node ${server}/${script}`)), ...SSHD];
}

export const SSHD = [hidden('sshd', false), hidden('sshd'), hidden('sshd'), hidden('systemd')];

/** The launcher of a shim under these ancestors, nearest first. */
export function launcherOf(ancestors, { kinds = {}, marked = false, env = ancestors[0].env, links = {} } = {}) {
  const all = [proc('/home/me/.cmdwarden/runtime/current/cw-runner', 'gh pr list'), ...ancestors];
  const chain = all.map(({ name, tty, session = 1, privileged = false, ...image }, index) => ({
    pid: all.length - index,
    parent: all.length - index - 1,
    start: 100,
    session,
    name,
    hasTerminal: tty,
    program: programOf(name, { ...image, privileged }, (path) => links[path] ?? path),
  }));
  return chooseLauncher({ chain, marked, marker: harnessMarkedIn(env), kindOf: (key) => kinds[key] ?? null });
}
