import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../src/common/hash';
import { attempt } from '../../src/diagnostics/error';
import { GUARD_VARIABLE } from '../../src/launcher/guarded';
import { platform } from '../../src/platform';
import type { Agent } from '../agent';
import { questionOf } from '../pipeline';
import type { Run } from '../runs/runs';
import { SHARED_PREFIX } from './listener';
import { parseSsh } from './scope';

const CHECK_MS = 500;
/** ssh first binds the path with this much added. */
const DRAFT_BYTES = 17;
/** Also ends a connection whose agent was killed and never started again. */
const IDLE = '10m';
/** Flags that choose the server, the account or the way there. */
const ROUTE_FLAGS = ['4', '6', 'F', 'i', 'J', 'l', 'o', 'p'];

/** Each session grant's folder of control sockets. Not under `run`, whose sockets a confined harness can reach. */
const folders = new Map<string, string>();
/** Kept from when the vault was open: after `cw lock` the pin is only what a file says. */
let program = 'ssh';
let timer: NodeJS.Timeout | undefined;

/** The options with which a run under a session grant shares that grant's connection. */
export function sharingOptions({ request, target = {} }: Run): string[] | undefined {
  const { agent, caller } = request.call;
  const { flags, operands } = parseSsh(request.args);
  // A forwarded port would stay with the shared connection after its command.
  const isPlain = request.tool === 'ssh' && target.host && ![...'DLMNRSWfw'].some((flag) => flags.has(flag));
  const grant = isPlain && agent.gate.grants.covering(caller.launcher.process, questionOf(request, target));
  // Under `cw run`, ssh may be unable to make the socket.
  if (!grant || request.call.env[GUARD_VARIABLE]) return undefined;
  const route = JSON.stringify([operands[0], ROUTE_FLAGS.map((flag) => flags.get(flag))]);
  const path = join(folderOf(agent, grant), sha256(route).slice(0, 12));
  if (Buffer.byteLength(path) + DRAFT_BYTES > platform.maxSocketPathBytes || /["%\\]/.test(path)) return undefined;
  return ['ControlMaster=auto', `ControlPath="${path}"`, `ControlPersist=${IDLE}`];
}

function folderOf(agent: Agent, grant: string): string {
  const folder = folders.get(grant) ?? mkdtempSync(join(agent.paths.root, SHARED_PREFIX));
  folders.set(grant, folder);
  program = agent.store.policy.pins.ssh?.path ?? program;
  if (timer) return folder;
  // Nothing announces that a launcher has exited or a grant has run out.
  const endAll = (): void => endConnections(agent, []);
  process.on('exit', endAll);
  timer = setInterval(() => {
    endConnections(
      agent,
      agent.gate.grants.list().map(({ id }) => id),
    );
    if (folders.size > 0) return;
    clearInterval(timer);
    timer = undefined;
    process.off('exit', endAll);
  }, CHECK_MS);
  return folder;
}

/** Ends every shared connection but those of these grants, including any that an earlier agent left. */
export function endConnections({ paths }: Agent, liveGrants: string[]): void {
  for (const grant of folders.keys()) if (!liveGrants.includes(grant)) folders.delete(grant);
  const names = (attempt(() => readdirSync(paths.root)) ?? []).filter((name) => name.startsWith(SHARED_PREFIX));
  for (const folder of names.map((name) => join(paths.root, name))) {
    if ([...folders.values()].includes(folder)) continue;
    for (const name of attempt(() => readdirSync(folder)) ?? []) {
      const args = ['-F', 'none', '-S', join(folder, name), '-O', 'exit', 'shared'];
      spawnSync(program, args, { env: { PATH: platform.trustedPath }, stdio: 'ignore', timeout: 2000 });
    }
    rmSync(folder, { recursive: true, force: true });
  }
}
