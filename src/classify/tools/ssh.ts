import type { Parsed } from '../parse';
import type { Invocation } from '../types';
import { sole } from './declared';
import type { ToolContext } from './tool-context';

/** `[user@]host[:path]`, where the host may be an IPv6 address in brackets. */
const WITH_PATH = /^(?:[^:/]*@)?(\[[^\]]+\]|[^:/]+)(:|$)/;

export function sshContext({ tool }: Invocation): ToolContext {
  return {
    target(parsed) {
      const remotes =
        tool === 'scp' ? parsed.operands.filter((operand) => /^[^/]+:/.test(operand)) : parsed.operands.slice(0, 1);
      return Promise.resolve({ host: sole(remotes.map((remote) => destinationOf(tool, remote, parsed))) });
    },
  };
}

/** As typed, since only ssh can tell what its config makes of a name. Of each setting, the first counts. */
function destinationOf(tool: string, remote: string, { flags }: Parsed): string | undefined {
  const option = (name: string): string | undefined =>
    flags
      .get('o')
      ?.map((text) => new RegExp(`^\\s*"?${name}"?[\\s=]+"?([^\\s"]+)`, 'i').exec(text)?.[1])
      .find(Boolean);
  const url = /^(ssh|scp|sftp):\/\//.test(remote) ? URL.parse(remote) : undefined;
  const typed = tool === 'ssh' ? remote.slice(remote.lastIndexOf('@') + 1) : WITH_PATH.exec(remote)?.[1];
  const host = (option('hostname') ?? (url === undefined ? typed : url?.hostname))?.toLowerCase();
  const port = flags.get(tool === 'ssh' ? 'p' : 'P')?.[0] ?? option('port') ?? url?.port;
  return host && port && Number(port) !== 22 ? `${host}:${Number(port)}` : host;
}
