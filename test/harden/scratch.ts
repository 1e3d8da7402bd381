import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach } from '@jest/globals';
import { harden } from '../../src/harden/harden';
import { unharden } from '../../src/harden/unharden';
import { homePaths } from '../../src/home/paths';
import { readVaultFile } from '../../src/vault/file';
import { Vault } from '../../src/vault/vault';
import { tools } from '../rig/tools';

const roots = [];
afterEach(() => roots.splice(0).forEach((root) => fs.rmSync(root, { recursive: true, force: true })));

export const HOSTS = '.config/gh/hosts.yml';
export const hostsWith = (token, account = 'tester') =>
  `github.com:\n    users:\n        ${account}:\n            oauth_token: ${token}\n    git_protocol: https\n    user: ${account}\n    oauth_token: ${token}\n`;

export function put(path, content, mode = 0o600) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  fs.chmodSync(path, mode);
  return path;
}

export const script = (path, body) => put(path, `#!/bin/sh\n${body}\n`, 0o755);

/** A build whose runner only says its name: these tests start no agent. */
export function standInBuild(dir, id) {
  put(join(dir, 'build.json'), JSON.stringify({ id }));
  put(join(dir, 'cli.cjs'), '');
  script(join(dir, 'cw-runner'), 'echo "shim ${0##*/}"');
  return { dir, node: process.execPath };
}

/** Every file, link and folder with its mode and bytes. */
export function treeOf(dir) {
  const entries = fs.readdirSync(dir, { recursive: true }).map((name) => {
    const path = join(dir, name);
    const stat = fs.lstatSync(path);
    const content = stat.isFile() ? fs.readFileSync(path, 'latin1') : stat.isSymbolicLink() && fs.readlinkSync(path);
    return [name, `${stat.mode.toString(8)} ${content}`];
  });
  return Object.fromEntries(entries);
}

/** A scratch HOME with the given files, a real vault, and the real gh and git. */
export function scratch(files = {}, { env: extra = {}, name = 'cw', gh = tools.gh, git = tools.git } = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'cw-harden-')));
  roots.push(root);
  const [home, programs] = ['home', 'programs'].map((folder) => join(root, folder));
  fs.mkdirSync(home);
  fs.mkdirSync(programs);
  for (const [file, content] of Object.entries(files)) put(join(home, file), content);
  if (gh) fs.symlinkSync(gh, join(programs, 'gh'));
  fs.symlinkSync(git, join(programs, 'git'));
  const paths = homePaths(join(root, name));
  const key = randomBytes(32);
  const pins = {};
  const env = {
    HOME: home,
    PATH: `${programs}:/usr/bin:/bin`,
    GIT_CONFIG_SYSTEM: put(join(root, 'system.gitconfig'), ''),
    XDG_STATE_HOME: join(root, 'state'),
    XDG_DATA_HOME: join(root, 'data'),
    XDG_CACHE_HOME: join(root, 'cache'),
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: 'false',
    // No bus is there, and gh must not start one.
    DBUS_SESSION_BUS_ADDRESS: '',
    ...extra,
  };
  const context = {
    paths,
    env,
    cwd: home,
    build: standInBuild(join(root, 'dist'), 'one'),
    vault: Vault.create(paths, key, [], {}),
    pins: () => pins,
    setPin: (tool, pin) => (pin ? (pins[tool] = pin) : delete pins[tool]),
  };
  return {
    root,
    home,
    programs,
    paths,
    env,
    context,
    at: (file) => join(home, file),
    read: (file) => fs.readFileSync(join(home, file), 'utf8'),
    tree: () => treeOf(home),
    harden: (names, keepLogin = false) => harden(context, names, { keepLogin }),
    unharden: (names) => unharden(context, names),
    reopenVault: () => (context.vault = Vault.open(paths, key, readVaultFile(paths.vault))),
    logins: () =>
      context.vault
        .logins()
        .map(
          (login) =>
            `${login.tool} ${login.protocol}://${login.account}@${login.host}${login.active ? '*' : ''} ${context.vault.secretOf(login)}`,
        )
        .sort(),
    run(program, args, { input = '', env: more = {} } = {}) {
      const bus = env.DBUS_SESSION_BUS_ADDRESS || `unix:path=${join(root, 'no-bus')}`;
      const options = {
        env: { ...env, DBUS_SESSION_BUS_ADDRESS: bus, GIT_TERMINAL_PROMPT: '0', ...more },
        cwd: home,
        input,
      };
      return spawnSync(program, args, { ...options, encoding: 'utf8', detached: true });
    },
  };
}
