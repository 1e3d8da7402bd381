import { expect } from '@jest/globals';
import { worlds, type WorldOptions } from '../../rig';

/** Call it at the top of a file. Gives hardened worlds with a clone and an enrolled harness. */
export function gatedWorlds() {
  const startWorld = worlds();
  return async (options?: WorldOptions) => {
    const world = await startWorld(options);
    world.login();
    await world.clone({ push: true });
    await world.harden();
    return { world, github: world.github, terminal: world.terminal, harness: await world.enroll(world.harness()) };
  };
}

/** Runs a command that has to ask, answers its card, and gives both. */
export async function answered(world, launcher, command, answer = 'approve ID', options = {}) {
  const running = launcher.start(command, options);
  const card = await world.waitForCard(({ state }) => state === 'waiting');
  await world.terminal.ok(`cw ${answer.replace('ID', card.id)}`);
  return { card, ...(await running.done) };
}

export const refusedWith = (code) => ({ status: 77, stderr: expect.stringContaining(`CmdWarden: ${code}: `) });
export const requestIdIn = ({ stderr }) => /cw approve (\w+)/.exec(stderr)[1];
