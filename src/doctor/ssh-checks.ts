import type { CommandContext } from '../cli/context';
import { tilde } from '../common/user-files';
import { hasBlock } from '../harden/blocks';
import { isWindows } from '../platform/choose';
import { sshConfig } from '../ssh/config';
import { findKeyFiles } from '../ssh/find-keys';
import { agentBlock } from '../ssh/install';
import { drift, type Finding, type HardenedTools, ok, warning } from './finding';

export function checkSsh({ env, paths }: CommandContext, tools: HardenedTools): Finding[] {
  if (!tools.ssh) {
    const isOpen = tools.git && !isWindows && findKeyFiles(env).length > 0;
    return isOpen
      ? [warning('ssh', 'pushes over SSH can go round the shim with your key', 'Run `cw harden ssh`.')]
      : [];
  }
  const config = tilde(sshConfig(env), env);
  const findings = [
    hasBlock(sshConfig(env), agentBlock(paths))
      ? ok('ssh', `CmdWarden is the agent in ${config}`)
      : drift('ssh', `${config} does not name CmdWarden's agent`),
  ];
  if (env.SSH_AUTH_SOCK !== paths.sshSocket)
    findings.push(warning('ssh', "ssh-add in this shell does not reach CmdWarden's agent", 'Open a new terminal.'));
  return findings;
}
