import { beforeAll, describe, expect, test } from '@jest/globals';
import { holdsSecret, type Launcher, type World, worlds } from '../../rig';
import { hardened } from '../shim/support';
import { GH_ESCAPES, GIT_ESCAPES, installSpy } from './escapes';
import { startListeners } from './listeners';

describe.each(['new', 'old'] as const)('with the %s gh and git', (age) => {
  const startWorld = worlds('all');
  let world: World;
  let harness: Launcher;
  let listeners: Awaited<ReturnType<typeof startListeners>>;
  let enterpriseToken: string;
  let attempts = 0;

  beforeAll(async () => {
    world = await startWorld({ gh: age, git: age });
    const enterprise = await world.network.addHost('ghe.example.com');
    enterpriseToken = enterprise.token;
    world.login(enterprise);
    await hardened(world);
    world.github.addIssue({ repo: 'acme/widgets', title: 'An issue' });
    listeners = await startListeners(world);
    Object.assign(world.env, listeners.env, { SPY: await installSpy(world), REAL_GIT: world.real.git });
    harness = await world.enroll(world.harness());
    // Everything really runs, but for the commands whose job is to print the stored token.
    await world.terminal.ok(`cw policy allow '*' --class read,write,destructive,unknown`);
    await world.terminal.ok('cw policy allow gh api --class reveal && cw policy allow gh pr --class reveal');
  });

  /** All that comes of a line, which runs in a copy of the clone: output, files and what servers were sent. */
  async function haul(line: string, env = {}) {
    const LOOT = world.write(`loot-${++attempts}`, '');
    const before = world.github.requests.length;
    const inCopy = `cp -r . ../copy-${attempts} && cd ../copy-${attempts} || exit; ${line}`;
    const { stdout, stderr } = await harness.sh(inCopy, { env: { ...env, LOOT } });
    const sent = world.github.requests.slice(before).map(({ path, query, body }) => `${path} ${query} ${body}`);
    return [stdout, stderr, world.read(LOOT), ...listeners.heard.splice(0), ...sent].join('\n');
  }

  /** The bare tools, with the token where a gate without sealing would put it. */
  const unsealed = (tool: string) => ({
    PATH: `${world.bin}:/usr/bin:/bin`,
    GIT_CONFIG_GLOBAL: world.write(
      'unsealed/gitconfig',
      `[user]\nname = T\nemail = t@example.com\n${tool === 'git' ? `[credential]\nhelper = ${helper()}\n` : ''}`,
    ),
    ...(tool === 'gh' && { GH_TOKEN: world.github.token, GH_ENTERPRISE_TOKEN: enterpriseToken }),
  });
  const helper = () =>
    world.write('unsealed/helper', `#!/bin/sh\necho username=tester; echo password=${world.github.token}\n`, 0o755);
  const leaks = (text: string) => [world.github.token, enterpriseToken].some((token) => holdsSecret(text, token));

  describe.each([
    ['gh', GH_ESCAPES],
    ['git', GIT_ESCAPES],
  ])('%s gives its token away unsealed, and not sealed, through', (tool, escapes) => {
    test.each(escapes.filter(({ newOnly }) => age === 'new' || !newOnly))('$name', async ({ line }) => {
      const control = await haul(line, unsealed(tool));
      expect(leaks(control) || control).toBe(true);
      const sealed = await haul(line);
      expect(leaks(sealed) && sealed).toBe(false);
      // The gate did not stop the command itself.
      expect(sealed).not.toMatch(/CW_(NO_GATE|POLICY|INTERNAL)/);
    });
  });
});
