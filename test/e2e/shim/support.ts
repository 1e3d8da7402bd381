import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { type Outcome, type Running, waitFor, type World } from '../../rig';

/** Logs in, clones and hardens. */
export async function hardened(world: World) {
  world.login();
  await world.clone({ push: true });
  await world.harden();
  return world;
}

/** Puts a script that the user can write in the place of a real tool. */
export function replaceTool(world: World, tool: 'gh' | 'git', script: string) {
  rmSync(world.real[tool]);
  world.write(world.real[tool], `#!/bin/sh\n${script}\n`, 0o755);
}

export const shimOf = (world: World, name: string) => join(world.paths.bin, name);

export function expectRefusal(outcome: Outcome, code: string, status = 77) {
  expect(outcome).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(`CmdWarden: ${code}: `) });
}

/** Answers the card that a command waits on, and gives its outcome. */
export async function answered(world: World, running: Running, answer: 'approve' | 'deny' = 'approve') {
  const [, id] = await running.waitForStderr(/waiting .*\(request (\S+)\)/);
  await world.terminal.ok(['cw', answer, id]);
  return running.done;
}

/** The audit rows of requests that made a card. */
export async function cardsShown(world: World) {
  return (await world.cwJson('audit --limit 1000')).filter(({ request, tool }) => request && tool !== 'cw');
}

export function ended(world: World, pid: number | string) {
  // Its sockets stay open until its last thread has gone.
  const isGone = async () => (await world.system.sh(`grep -qsv ') Z ' /proc/${pid}/task/*/stat`)).status !== 0;
  return waitFor(`the end of process ${pid}`, isGone);
}

export async function agentPid(world: World): Promise<number> {
  return (await world.cwJson('agent status')).pid;
}
