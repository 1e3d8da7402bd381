import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { extendPath, fetchConda, fetchDebian, needRust, needSystemPackages, root, run } from './programs.mjs';

const TEST_PROGRAMS = {
  git: 'git',
  bwrap: 'bubblewrap',
  curl: 'curl',
  'dbus-run-session': 'dbus',
  'dbus-send': 'dbus',
  fish: 'fish',
  'git-lfs': 'git-lfs',
  'gnome-keyring-daemon': 'gnome-keyring',
  ip: 'iproute2',
  less: 'less',
  make: 'make',
  ps: 'procps',
  python3: 'python3',
  rsync: 'rsync',
  ssh: 'openssh-client',
  'secret-tool': 'libsecret-tools',
  setpriv: 'util-linux',
  'systemd-creds': 'systemd',
  tmux: 'tmux',
  vim: 'vim',
  xauth: 'xauth',
  xdotool: 'xdotool',
  Xvfb: 'xvfb',
  zenity: 'zenity',
  zsh: 'zsh',
};

/** Through a shell, since on Windows npm is a batch file. */
const npm = (args) => run(['npm', ...args].join(' '), [], { shell: true });

function installPackages() {
  const installed = join(root, 'node_modules/.package-lock.json');
  const changed = (file) => statSync(file).mtimeMs;
  const options = ['--include=dev', '--no-audit', '--no-fund'];
  if (!existsSync(installed)) npm(['ci', ...options]);
  else if (changed(installed) < changed(join(root, 'package-lock.json'))) npm(['install', '--no-save', ...options]);
}

export function build() {
  // Tests run as another user, who must be able to read what is made here.
  process.umask(0o022);
  installPackages();
  // Elsewhere, cargo and the tour name what they lack.
  if (process.platform === 'linux') needSystemPackages({ cc: 'build-essential', git: 'git' });
  needRust();
  run(process.execPath, ['scripts/build.mjs']);
}

/** What test/rig/tools.ts names, and the programs that tests find on PATH. */
export function fetchTestTools() {
  process.umask(0o022);
  extendPath('/usr/sbin', '/sbin');
  needSystemPackages(TEST_PROGRAMS);
  fetchConda('conda', ['gh=2.102', 'git=2.56', 'openssh', 'openssl=3']);
  fetchDebian('debian', ['gh', 'tini']);
}

/** Runs each file in `heavy/`, or those that are named. */
export async function fetchHeavyTools(names = readdirSync(new URL('heavy', import.meta.url))) {
  for (const name of names) await import(`./heavy/${basename(name, '.mjs')}.mjs`);
}
