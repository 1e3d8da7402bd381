import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { linesNewestFirst } from '../src/audit/segments';
import type { AuditRow } from '../src/audit/types';
import { Launcher } from '../src/demo/launcher/launcher';
import { programText } from '../src/demo/launcher/program';
import type { Outcome } from '../src/demo/launcher/running';
import { attempt } from '../src/diagnostics/error';
import { startKeyring } from '../test/rig/desktop';
import { World } from '../test/rig/world';

export const READ = 'gh pr list -R acme/widgets';
export const WRITE = 'gh issue create -R acme/widgets -t Title -b Body';
/** Needs the real credential, which the server checks. */
export const FETCH = 'git ls-remote https://github.com/acme/widgets.git';

/** Says whether it was given the use of a credential, and starts much faster than gh. */
const STAND_IN_GH = `#!/bin/sh
if [ "$1" = --version ]; then echo 'gh version 2.102.0'; else echo "released \${GH_TOKEN:?}"; fi
`;

export const wasReleased = ({ status, stdout }: Outcome): boolean => status === 0 && stdout.startsWith('released ');
export const codeOf = ({ stderr }: Outcome): string | undefined => /^CmdWarden: (CW_\w+)/m.exec(stderr)?.[1];

export interface StageOptions {
  realGh?: boolean;
  /** False stops short of `cw harden`. */
  hardened?: boolean;
}

/** A world with a login, whose vault opens with the keyring, so that a new agent needs no person. */
export async function onStage(
  { realGh = false, hardened = true }: StageOptions,
  play: (world: World, recoveryCode: string) => Promise<void>,
): Promise<void> {
  const world = await World.start();
  try {
    if (!world.isolation.namespaces) throw new Error('the stress needs PID and network namespaces');
    world.login();
    if (!realGh) {
      rmSync(world.real.gh);
      world.write(world.real.gh, STAND_IN_GH, 0o755);
    }
    await startKeyring(world);
    const { recoveryCode } = await world.cwJson('unlock');
    await world.terminal.ok(hardened ? 'cw harden gh git' : 'cw policy enroll --kind terminal');
    world.env.PATH = `${world.paths.bin}:${world.env.PATH}`;
    await play(world, recoveryCode);
  } finally {
    await world.stop();
  }
}

/** A new process of the terminal, behind a command that gives it other surroundings. */
export function terminalBehind(world: World, prefix: string[]): Launcher {
  const { script } = world.terminal;
  return new Launcher(script, world.system.start([...prefix, 'node', script], { wiring: 'channel' }), () => world);
}

/** Starts the agent anew as a shim does, with options for its Node and a function that it runs first. */
export async function restartAgent(world: World, { flags = '', preload = (): void => undefined } = {}): Promise<void> {
  const first = world.write(join(world.root, 'tmp/preload.cjs'), programText(preload));
  const node = world.write(`${first}.sh`, `#!/bin/sh\nexec ${process.execPath} ${flags} -r ${first} "$@"\n`, 0o755);
  await world.terminal.ok('cw agent stop');
  await world.terminal.ok([join(world.paths.runtime, 'current/cw-runner'), '--start-agent', world.paths.root, node]);
  await world.terminal.ok(READ);
}

export async function measureAgent(world: World, pid: number) {
  // The agent cannot be inspected, but since Linux 6.2 this folder's size is the number of its descriptors.
  const text = await world.system.ok(`cat /proc/${pid}/status; stat -c 'Descriptors: %s' /proc/${pid}/fd`);
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1]);
  if (!field('Descriptors')) throw new Error('counting descriptors needs Linux 6.2');
  const megabytes = (name: string): number => Math.round((field(name) * 1024) / 1e6);
  return { megabytes: megabytes('VmRSS'), peak: megabytes('VmHWM'), descriptors: field('Descriptors') };
}

/** The rows after that one, newest first, as they are on disk. */
export function rowsAfter(world: World, seq: number, limit = Infinity): AuditRow[] {
  const rows: AuditRow[] = [];
  for (const line of linesNewestFirst(world.paths.audit)) {
    const row = attempt(() => JSON.parse(line) as AuditRow);
    if (row && row.seq <= seq) break;
    if (row && rows.push(row) === limit) break;
  }
  return rows;
}
