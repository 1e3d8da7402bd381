import { existsSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { type Running, startKeyring, waitFor, type World, worlds } from '../../rig';
import { startPanel } from './desktop-services';
import { Client } from './support';

const ENTRY = '.local/share/applications/cmdwarden-vault.desktop';
const startWorld = worlds('all');
let world: World;
let panel: Running;

beforeAll(async () => {
  world = await startWorld();
  await startKeyring(world);
  world.login();
  await world.clone({ push: true });
  await world.harden();
});

test('the tray shows the count and revokes a grant, and a card raises a notification', async () => {
  const harness = await world.enroll(world.harness());
  await world.watchGate();
  const create = harness.start(['gh', 'pr', 'create', '-t', '<b>Bold</b>', '-b', 'Body']);
  const card = await world.waitForCard();
  // The tray also appears in a panel that starts after it.
  panel = await startPanel(world);
  const [, name] = await panel.waitForStdout(/"RegisterStatusNotifierItem","(.+?)"/);
  const send = (path, ...words) => world.system.ok(['dbus-send', '--print-reply', `--dest=${name}`, path, ...words]);
  const item = () =>
    send('/StatusNotifierItem', 'org.freedesktop.DBus.Properties.GetAll', 'string:org.kde.StatusNotifierItem');
  const menu = () => send('/MenuBar', 'com.canonical.dbusmenu.GetLayout', 'int32:0', 'int32:-1', 'array:string:label');
  expect(await item()).toMatch(/"CmdWarden \(1\)"[^]*"NeedsAttention"/);

  const second = harness.start(['gh', 'issue', 'create', '-t', '<i>Slanted</i>', '-b', 'Body']);
  await panel.waitForStdout(/"Notify".*Claude Code: gh issue create -t '&lt;i&gt;Slanted/);
  expect(await menu()).toContain('Open the queue (2)');

  await world.terminal.ok(`cw approve ${card.id} --session`);
  await Promise.all([create.done, second.done]);
  await panel.waitForStdout('["CloseNotification",7]');
  const [, id] = await waitFor('the grant in the menu', async () =>
    /int32 (\d+)\s+array \[\s+dict entry\(\s+string "label"\s+variant\s+string "Revoke: /.exec(await menu()),
  );
  await send(
    '/MenuBar',
    'com.canonical.dbusmenu.Event',
    `int32:${id}`,
    'string:clicked',
    'variant:int32:0',
    'uint32:0',
  );
  expect(await world.cwJson('policy sessions')).toEqual([]);
  expect(await item()).toContain('Nothing is waiting');
});

test('the menu entry never gets the link, and says in a notification why it did not open', async () => {
  const outcome = await world.launcher('menu').sh('cw vault --from-menu');
  expect(outcome).toMatchObject({ status: 77, stdout: '', stderr: expect.stringContaining('CW_NO_BROWSER') });
  await panel.waitForStdout(/"Notify".*did not open.*no display/);
});

test('cw vault opens an app window, or else a tab, and adds a menu entry that unharden removes', async () => {
  for (const [program, flag] of [
    ['chromium', '--app='],
    ['firefox', ''],
  ]) {
    const BROWSER = world.write(`${world.root}/browsers/${program}`, '#!/bin/sh\necho "$1" > "$0.link"\n', 0o755);
    expect(await world.terminal.ok('cw vault', { env: { BROWSER, DISPLAY: ':987' } })).not.toContain('link=');
    const given = await waitFor(
      'the browser',
      () => existsSync(`${BROWSER}.link`) && world.read(`${BROWSER}.link`).trim(),
    );
    expect(given.startsWith(`${flag}http://localhost:`)).toBe(true);
    expect((await new Client(world, given.slice(flag.length)).redeem()).status).toBe(200);
  }
  expect(world.read(ENTRY)).toContain(`\nExec="${world.paths.bin}/cw" vault --from-menu\n`);
  expect(existsSync(/^Icon=(.*)/m.exec(world.read(ENTRY))[1])).toBe(true);
  await world.terminal.ok('cw unharden gh git');
  expect(existsSync(world.path('.local/share/applications'))).toBe(false);
});
