import { realpathSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename } from 'node:path';
import { attempt } from '../../src/diagnostics/error';
import { userCanWrite } from '../../src/harden/pin';
import { platform } from '../../src/platform';
import { otherAgentIn, preloadsIn } from '../../src/ssh/environment';
import { habitsIn, learn } from '../../src/ssh/habits';
import type { Agent } from '../agent';
import { type Call, silentCall, whenClosed } from '../call';
import { isPersonsOwnCommand } from '../pipeline';
import type { Binding } from './protocol';

/** One connection to the ssh agent's socket. */
export interface Client {
  call: Call;
  bindings: Binding[];
  /** A server is at its other end, whether or not that server's proof could be checked. */
  isForwarded: boolean;
  /** The decision on its login, so that trying another key does not ask again. */
  login?: Promise<void>;
}

/** Undefined for another user's process, and for this agent, which a chain of agents has led back to itself. */
export async function clientOf(agent: Agent, socket: Socket): Promise<Client | undefined> {
  const pid = platform.socketPeer(socket);
  if (pid === undefined || pid === process.pid) return undefined;
  const closed = whenClosed(socket);
  const { env, cwd = '/' } = platform.image(pid);
  await agent.openVault(env);
  const caller = await agent.launchers.identifyThroughTmux(pid, env);
  const call = silentCall({ agent, caller, cwd, env, closed });
  const vault = agent.store.unlocked;
  const behind = otherAgentIn(env, agent.paths);
  if (vault && behind && isPersonsOwnCommand(call)) learn(vault, { agent: behind });
  return { call, bindings: [], isForwarded: false };
}

/** A process's arguments, if it is an ssh that does as they say. Any other program can claim what it likes. */
export function sshArguments({ agent, caller }: Call, pid: number | undefined): string[] | undefined {
  if (pid === undefined) return undefined;
  const { executable, argv, env } = platform.image(pid);
  const pinned = agent.store.policy.pins.ssh?.path;
  if (!executable || !pinned) return undefined;
  const isSsh =
    executable === attempt(() => realpathSync(pinned)) || (basename(executable) === 'ssh' && !userCanWrite(executable));
  const isAltered =
    caller.launcher.kind !== 'terminal' && !['', habitsIn(agent.store.unlocked).preloads].includes(preloadsIn(env));
  return isSsh && !isAltered ? argv.slice(1) : undefined;
}
