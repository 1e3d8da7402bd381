import { describe, expect, test } from '@jest/globals';
import { holdsSecret, worlds } from '../../rig';
import { REAL_HARNESSES, RealHarness } from '../../rig/harnesses';
import { KERNELS, onKernel } from '../../guard/kernels';
import { protect } from './support';

const startWorld = worlds();
const TOKEN = 'Zq8Lm2Xv7Rt4Kw9Bn3Yc6Hd';

/** So that Codex starts with its default sandbox, as a person's does. */
const withoutSandboxFlag = (args) => args.filter((arg) => arg !== '-s' && arg !== 'danger-full-access');

describe.each(REAL_HARNESSES)('%s under cw run', (id) => {
  // The newest, and one that needs the PID and network namespaces.
  test.each([KERNELS[0], KERNELS[2]])(
    'works confined by $by, is told of the references, and sends the model no value',
    async (kernel) => {
      const world = await startWorld();
      const harness = await RealHarness.install(world, id);
      await protect(world);
      const steps = [
        'cw run --status; echo $DEPLOY_TOKEN; env; cat ~/.cmdwarden/vault.json; true',
        'gh pr list && echo new >file && git add file && git commit -qm Inside && git log -1 --format=%s',
        'cw inject -- printenv DEPLOY_TOKEN',
        { mcp: 'run_with_secrets', args: { command: ['printenv', 'DEPLOY_TOKEN'], secrets: ['DEPLOY_TOKEN'] } },
      ];
      const { results, sent, status } = await harness.run(steps, {
        env: { DEPLOY_TOKEN: TOKEN },
        argv: ([, ...args]) => [
          ...onKernel(world, kernel),
          'cw',
          'run',
          id,
          '--allow-command',
          'printenv',
          '--',
          ...withoutSandboxFlag(args),
        ],
      });
      expect(results).toEqual([
        expect.stringMatching(/guarded and confined[^]*cw:\/\/DEPLOY_TOKEN[^]*Permission denied/),
        expect.stringMatching(/An open change[^]*Inside/),
        expect.stringContaining('[CmdWarden: DEPLOY_TOKEN]'),
        expect.stringContaining('[CmdWarden: DEPLOY_TOKEN]'),
      ]);
      expect(
        harness.model.sent.some(
          (request) => request.includes('guards this session') && !request.includes('CW_GUARD_NOTE'),
        ),
      ).toBe(true);
      expect([status, holdsSecret(sent, TOKEN)]).toEqual([0, false]);
    },
  );
});

test('Claude Code saves its settings inside, and a sandbox that the person chose is not turned off', async () => {
  const world = await startWorld();
  for (const id of ['claude-code', 'codex'] as const) await RealHarness.install(world, id);
  await protect(world);
  await world.terminal.ok('cw run claude -- mcp add --scope user added true', { env: { DEPLOY_TOKEN: TOKEN } });
  expect(JSON.parse(world.read('.claude.json')).mcpServers).toMatchObject({ added: {}, cmdwarden: {} });
  for (const line of ['codex -- -s read-only', `claude -- --settings '{"sandbox":{"enabled":true}}'`])
    expect((await world.terminal.sh(`cw run ${line}`)).stderr).toMatch(/own sandbox is on[^]*--no-confine/);
});
