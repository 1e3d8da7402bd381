import { existsSync } from 'node:fs';
import { Flags } from '@oclif/core';
import { CwCommand, word } from '../../cli/command';
import { profileNamed } from '../../harnesses/lookup';
import { ownServer } from '../../harnesses/mcp-entry';
import type { Snippet } from '../../harnesses/snippet';

const REPEATED = { multiple: true, multipleNonGreedy: true } as const;

export default class McpSnippet extends CwCommand {
  static override summary = "Print CmdWarden's MCP entry in a harness's own format";
  static override examples = [
    'cw harness mcp-snippet hermes',
    'cw harness mcp-snippet codex --command npx --arg cmdwarden --arg mcp --arg serve',
  ];
  static override args = { harness: word('A name from `cw harness list`') };
  static override flags = {
    command: Flags.string({ summary: 'The program that starts the server' }),
    arg: Flags.string({ summary: 'An argument, in place of `mcp serve`; repeat it for more', ...REPEATED }),
    env: Flags.string({ summary: 'A variable for the server, as NAME=VALUE; repeat it for more', ...REPEATED }),
  };

  async run(): Promise<Snippet> {
    const { args, flags } = await this.parse(McpSnippet);
    const { mcpSnippet, variablesOf } = await import('../../harnesses/snippet');
    const own = ownServer(this.paths);
    const result = mcpSnippet(profileNamed(args.harness), {
      command: flags.command ?? (existsSync(own.command) ? own.command : 'cw'),
      args: flags.arg ?? own.args,
      env: variablesOf(flags.env ?? []),
    });
    if (process.stdout.isTTY && !this.jsonEnabled()) process.stderr.write(`Add to ${result.files.join(' or ')}:\n\n`);
    this.print(result.snippet);
    return result;
  }
}
