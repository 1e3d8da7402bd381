import { expect, test } from '@jest/globals';
import { PASSPHRASE, worlds } from '../../rig';
import { hardened } from '../shim/support';

const startWorld = worlds();

test("a new agent's first run leaves the private folder of a live command alone", async () => {
  const world = await hardened(await startWorld());
  await world.terminal.ok('cw save KEY', { input: 'a-made-up-value' });
  await world.terminal.ok('cw agent stop && cw unlock --stdin', { input: PASSPHRASE });
  const template = world.write('conf.tmpl', 'key: cw://KEY');
  const script = 'git fetch -q && cat "$CONF"';
  const output = await world.terminal.ok(['cw', 'inject', '--template', `CONF=${template}`, '--', 'sh', '-c', script]);
  expect(output).toBe('key: [CmdWarden: KEY]');
});
