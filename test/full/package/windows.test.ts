import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { checkout, PASSPHRASE, worlds } from '../../rig';
import { Machine, PACKAGE_CW } from '../windows/machine';

const startWorld = worlds();

test("under Wine, install.ps1's cw.cmd runs an interrupted upgrade's earlier version, and the Startup entry starts the agent", async () => {
  const machine = await Machine.start(await startWorld());
  const { terminal } = machine;
  const script = readFileSync(join(checkout, 'installers/install.ps1'), 'utf8');
  machine.write('C:\\prefix\\bin\\cw.cmd', /@'\n([^]*?)\n'@/.exec(script)![1].replaceAll('\n', '\r\n'));
  for (const folder of ['cmdwarden.old', 'cmdwarden']) {
    machine.write(`C:\\prefix\\${folder}\\bin\\cw.cjs`, `console.log('${folder}', process.argv[2]); process.exit(7);`);
    const outcome = await terminal.run(['cmd.exe', '/c', 'C:\\prefix\\bin\\cw.cmd', 'a b']);
    expect(outcome).toMatchObject({ status: 7, stdout: `${folder} a b\n` });
  }

  const env = { CW_HOME: 'C:\\a home' };
  const cw = (line, input?) => terminal.ok([...PACKAGE_CW, ...line.split(' ')], { env, input });
  await cw('unlock --stdin', PASSPHRASE);
  const [entry] = JSON.parse(await cw('autostart on --json')).files;
  await cw('agent stop');
  expect(await terminal.ok(['cmd.exe', '/c', entry])).toContain('The agent is running');
  await cw('unlock --stdin', PASSPHRASE);
  await cw('autostart off');
  expect(existsSync(machine.path(entry))).toBe(false);
}, 300_000);
