import { expect, test } from '@jest/globals';
import { PASSPHRASE, worlds } from '../../rig';

const startWorld = worlds();

test("a home's own cw serves the home that CW_HOME names, and its shims do not", async () => {
  const world = await startWorld();
  world.login();
  await world.harden();
  const other = await world.newHome(`änother ${'long-'.repeat(30)}`);
  const env = { CW_HOME: other.root };
  const cw = `${world.paths.bin}/cw`;

  await world.terminal.ok(`${cw} unlock --stdin`, { env, input: PASSPHRASE });
  await world.terminal.ok(`${cw} policy enroll --kind terminal`, { env });
  await world.terminal.ok(`${cw} save ELSEWHERE`, { env, input: 'a-value-of-the-other-home' });

  const inject = `${cw} inject +ELSEWHERE -- sh -c 'echo \${#ELSEWHERE}'`;
  expect(await world.terminal.ok(inject, { env })).toBe('25');
  expect((await world.terminal.sh(inject)).stderr).toContain('CW_NO_SECRET');
  expect((await world.terminal.sh(inject, { env: { CW_HOME: '' } })).stderr).toContain('CW_NO_SECRET');
  expect(await world.terminal.ok('gh api user --jq .login', { env })).toBe('tester');
});
