import { expect } from '@jest/globals';
import type { CommandOptions } from '../../../src/demo/launcher/launcher';
import type { GitHub, World } from '../../rig';

export const AGES = ['new', 'old'] as const;
export const COMMIT = 'git commit -q --allow-empty -m "Work $(date +%N)"';

/** Logs in, clones and hardens. Gives an enrolled harness, and a way to run its commands with Approve Once. */
export async function setUp(world: World) {
  world.login();
  await world.clone({ push: true });
  await world.harden();
  const harness = await world.enroll(world.harness());
  await world.watchGate();
  const approved = async (command: string, options?: CommandOptions) => {
    const running = harness.start(command, options);
    await running.waitForStderr('waiting');
    await world.terminal.ok(`cw approve ${(await world.waitForCard()).id}`);
    return running.done;
  };
  return { harness, approved };
}

/** A script that runs `$INSIDE`, as a hook, a pager or an extension. It always succeeds. */
export function writeIntruder(world: World, path: string) {
  return world.write(path, '#!/bin/sh\ncat >/dev/null\nsh -c "$INSIDE" >&2\nexit 0\n', 0o755);
}

/** Options under which gh runs a script from its pager. */
export function fromPager(world: World, script: string) {
  return {
    env: { GH_FORCE_TTY: '1', GH_PAGER: writeIntruder(world, 'pager'), INSIDE: `unset GH_FORCE_TTY; ${script}` },
  };
}

/** Forgets earlier requests. */
export function reset(...hosts: GitHub[]) {
  for (const host of hosts) host.requests.length = 0;
}

export function expectSuccess({ status, stderr }: { status: number | null; stderr: string }) {
  expect(status === 0 && !stderr.includes('CW_') ? 'success' : stderr).toBe('success');
}

export async function brokerRefusals(world: World) {
  return (await world.cwJson('audit --limit 200')).filter(({ by, decision }) => by === 'broker' && decision === 'deny');
}
