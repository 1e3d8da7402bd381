import { connect } from 'node:net';
import { isOtherAgent, otherAgentIn } from '../../src/ssh/environment';
import { habitsIn } from '../../src/ssh/habits';
import { strings } from '../../src/ssh/wire';
import type { Client } from './client';
import { FAILURE, messagesOf } from './protocol';

/** The agents that CmdWarden stands in front of. Only the person's environment and config name them. */
export function agentsBehind({ call: { agent, caller, env } }: Client): string[] {
  const habits = habitsIn(agent.store.unlocked);
  const own = caller.launcher.kind === 'terminal' ? otherAgentIn(env, agent.paths) : undefined;
  const sockets = new Set([own ?? habits.agent, ...habits.configuredAgents]);
  return [...sockets].filter((socket) => isOtherAgent(socket, agent.paths));
}

/** That agent sees the client's bindings too, so a key's own limits on destinations still hold. */
export async function askAgent(path: string, client: Client, message: Buffer, patienceMs: number): Promise<Buffer> {
  const socket = connect({ path, signal: AbortSignal.timeout(patienceMs) }).on('error', () => undefined);
  void client.call.closed.then(() => socket.destroy());
  const answers = messagesOf(socket);
  let answer: Buffer | undefined;
  try {
    for (const each of [...client.bindings.map((binding) => binding.message), message]) {
      socket.write(strings(each));
      answer = (await answers.next()).value;
    }
    return answer ?? FAILURE;
  } catch {
    return FAILURE;
  } finally {
    socket.destroy();
  }
}
