import { existsSync, realpathSync, rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { LOGIN_ENTRIES } from '../../src/autostart/entries';
import { homePaths } from '../../src/home/paths';
import { PASSPHRASE, worlds } from '../rig';

const UNIT = '.config/systemd/user/cmdwarden.service';
const LINK = '.config/systemd/user/default.target.wants/cmdwarden.service';
const startWorld = worlds();

test('cw autostart writes a unit that systemd accepts, and cw uninstall takes it away', async () => {
  const world = await startWorld();
  // Too long for a socket's address, too.
  const home = `Zoë's 100% "$home" ${'long '.repeat(25)}`.trim();
  const paths = await world.newHome(home);
  world.env.CW_HOME = paths.root;
  const before = world.snapshot([home, '.cmdwarden']);
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  expect(await world.cwJson('autostart')).toMatchObject({ enabled: false });
  expect(await world.terminal.ok('cw autostart on')).toContain('The agent starts when you log in.');
  expect(await world.cwJson('autostart on')).toMatchObject({ enabled: true, changes: [] });
  expect(realpathSync(world.path(LINK))).toBe(world.path(UNIT));
  expect((await world.harness().sh('cw autostart off')).status).toBe(77);

  const env = { XDG_RUNTIME_DIR: world.env.TMPDIR, SYSTEMD_LOG_LEVEL: 'debug', SYSTEMD_LOG_TARGET: 'console' };
  const parsed = await world.system.ok(['systemd-analyze', '--user', '--man=no', 'verify', world.path(UNIT)], { env });
  // systemd's own reading of the line, quoted for a shell. It turns $$ into $ only as it starts the program.
  const command = /Command Line: (.*)/.exec(parsed)![1].replaceAll('\\$\\$', '\\$');
  await world.terminal.ok('cw agent stop');
  expect(await world.system.ok(command, { env: { CW_HOME: undefined } })).toContain('The agent is running');

  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await world.terminal.ok('cw uninstall --yes');
  expect(world.snapshot([home, '.cmdwarden'])).toEqual(before);
});

test("it outlives cw unharden, and leaves somebody else's unit alone", async () => {
  const world = await startWorld();
  await world.harden('git');
  world.write(UNIT, '# mine\n');
  expect((await world.terminal.sh('cw autostart on')).stderr).toContain("is not this home's");
  await world.terminal.ok('cw autostart off');
  expect(world.read(UNIT)).toBe('# mine\n');

  rmSync(world.path(UNIT));
  await world.terminal.ok('cw autostart on && cw unharden git');
  expect([UNIT, '.cmdwarden/bin/cw'].map((path) => existsSync(world.path(path)))).toEqual([true, true]);
  expect(await world.cwJson('autostart off')).toMatchObject({ enabled: false, files: [] });
});

test("launchd's and Windows's entries keep a path's signs as text", () => {
  const paths = homePaths('/Zoë & <co> 100%');
  expect(LOGIN_ENTRIES.darwin(paths, { HOME: '/me' })).toEqual([
    {
      path: '/me/Library/LaunchAgents/cmdwarden.agent.plist',
      text: expect.stringContaining('<string>/Zoë &#38; &#60;co&#62; 100%/bin/cw</string>'),
    },
  ]);
  expect(LOGIN_ENTRIES.win32(paths, { APPDATA: '/roaming' })).toEqual([
    {
      path: '/roaming/Microsoft/Windows/Start Menu/Programs/Startup/CmdWarden.cmd',
      text: expect.stringContaining('\r\n"/Zoë & <co> 100%%/bin/cw.exe" agent start\r\n'),
    },
  ]);
});
