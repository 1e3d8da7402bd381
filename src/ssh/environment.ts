import { isAbsolute } from 'node:path';
import type { Environment } from '../classify/types';
import { followLinks } from '../common/paths';
import type { HomePaths } from '../home/paths';

/** Holds what SSH_AUTH_SOCK was before it named CmdWarden's socket. */
export const AGENT_BEHIND = 'CW_SSH_AGENT';

export function isOtherAgent(socket: string | undefined, paths: HomePaths): socket is string {
  return socket !== undefined && isAbsolute(socket) && followLinks(socket) !== followLinks(paths.sshSocket);
}

export function otherAgentIn(env: Environment, paths: HomePaths): string | undefined {
  return [env.SSH_AUTH_SOCK, env[AGENT_BEHIND]].find((socket) => isOtherAgent(socket, paths));
}

/** The changes that put CmdWarden in front, for a shell that is older than `cw harden ssh` or has started an agent. */
export function agentVariables(env: Environment, paths: HomePaths): Environment {
  if (env.SSH_AUTH_SOCK === paths.sshSocket) return {};
  return { SSH_AUTH_SOCK: paths.sshSocket, [AGENT_BEHIND]: otherAgentIn(env, paths) };
}

/** Libraries that a process loads before its own code. */
export function preloadsIn(env: Environment): string {
  return [env.LD_PRELOAD, env.LD_AUDIT, env.DYLD_INSERT_LIBRARIES].filter(Boolean).join(':');
}
