import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, jest, test } from '@jest/globals';

// The keyring addon lies beside the bundle, and these tests run from source.
const addon = createRequire(import.meta.url).resolve(`@napi-rs/keyring-linux-${process.arch}-gnu`);
jest.unstable_mockModule('../../src/platform/addon', () => ({ buildFile: () => addon, loadAddon: undefined }));
const { HOSTS, put, scratch } = await import('./scratch');
const { tools } = await import('../rig/tools');

const ACCOUNTS = 'github.com:\n    users:\n        tester:\n        second:\n    user: tester\n';
const daemons = [];
afterEach(() => daemons.splice(0).forEach((daemon) => daemon.kill('SIGKILL')));

/** A session bus of its own, on which nothing starts by itself, with an unlocked gnome-keyring. */
async function withKeyring(hosts, entries) {
  const world = scratch({ [HOSTS]: hosts, '.config/gh/config.yml': 'version: "1"\n' });
  const allow = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = `<busconfig><listen>unix:path=${world.root}/bus</listen><policy context="default">${allow}</policy></busconfig>`;
  const bus = spawn('dbus-daemon', ['--print-address', '--config-file', put(join(world.root, 'bus.xml'), config)]);
  daemons.push(bus);
  world.env.DBUS_SESSION_BUS_ADDRESS = String((await once(bus.stdout, 'data'))[0]).trim();
  const env = { ...world.env, XDG_RUNTIME_DIR: world.root };
  daemons.push(spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], { env }));
  daemons.at(-1).stdin.end('test');
  const slot = (account) => ['service', 'gh:github.com', 'username', account];
  const store = (account, input) =>
    world.run('secret-tool', ['store', '--label=gh', ...slot(account)], { input }).status === 0;
  for (const [account, token] of Object.entries(entries)) while (!store(account, token)) await sleep(50);
  const slots = () => {
    const found = ['', 'tester', 'second'].map((account) => [
      account,
      world.run('secret-tool', ['lookup', ...slot(account)]).stdout,
    ]);
    return Object.fromEntries(found.filter(([, token]) => token));
  };
  const lock = () => {
    const service = [
      '--dest=org.freedesktop.secrets',
      '/org/freedesktop/secrets',
      'org.freedesktop.Secret.Service.Lock',
    ];
    execFileSync(
      'dbus-send',
      ['--print-reply', ...service, 'array:objpath:/org/freedesktop/secrets/collection/login'],
      { env },
    );
  };
  return { ...world, slots, lock, token: (...args) => world.run(tools.gh, ['auth', 'token', ...args]).stdout.trim() };
}

test.each([
  ['several accounts', ACCOUNTS, { '': 'gho_one', tester: 'gho_one', second: 'gho_two' }],
  ['only the active slot', 'github.com:\n    user: tester\n', { '': 'gho_one' }],
  ['an entry that the file hides', 'github.com:\n    user: tester\n    oauth_token: gho_one\n', { tester: 'gho_old' }],
])('a keyring with %s is emptied, and filled again for the real gh', async (_, hosts, entries) => {
  const world = await withKeyring(hosts, entries);
  const before = world.tree();
  expect(world.token()).toBe('gho_one');
  await world.harden(['gh']);
  expect(world.logins()).toContain('gh https://tester@github.com* gho_one');
  expect([world.slots(), world.token()]).toEqual([{}, '']);
  expect((await world.harden(['gh'])).changes).toEqual([]);
  await world.unharden(['gh']);
  expect([world.slots(), world.token(), world.tree()]).toEqual([entries, 'gho_one', before]);
});

test("go-keyring's encoded values are decoded", async () => {
  const world = await withKeyring(ACCOUNTS, {
    tester: `go-keyring-base64:${btoa('gho_one')}`,
    second: 'go-keyring-encoded:74776f',
  });
  await world.harden(['gh']);
  expect(world.logins()).toEqual(['gh https://second@github.com two', 'gh https://tester@github.com* gho_one']);
});

test('a locked keyring stops harden', async () => {
  const world = await withKeyring(ACCOUNTS, { tester: 'gho_one' });
  world.lock();
  await expect(world.harden(['gh'])).rejects.toMatchObject({ code: 'CW_KEYRING' });
  expect(world.context.pins()).toEqual({});
});

test('a locked keyring stops unharden, which writes no plain text', async () => {
  const world = await withKeyring(ACCOUNTS, { tester: 'gho_one' });
  await world.harden(['gh']);
  const hardened = world.tree();
  world.lock();
  await expect(world.unharden(['gh'])).rejects.toMatchObject({ code: 'CW_KEYRING' });
  expect([world.tree(), world.logins()]).toEqual([hardened, ['gh https://tester@github.com* gho_one']]);
});
