import { CwError } from '../diagnostics/error';
import { stringify as toYaml } from '../logins/yaml';
import { tomlTable } from './config/toml-format';
import { mcpEntry, nested, type Server, SERVER_NAME } from './mcp-entry';
import type { McpSupport, Profile } from './types';

export interface Snippet {
  harness: string;
  format: McpSupport['format'];
  /** Where it goes. */
  files: string[];
  snippet: string;
}

/** Reads each `NAME=VALUE`. */
export function variablesOf(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
      if (name) return [name, value];
      throw new CwError('CW_USAGE', 'a value of --env is not NAME=VALUE', 'Write it as in --env CW_HOME=/srv/cw.');
    }),
  );
}

export function mcpSnippet({ id, name, mcp }: Profile, server: Server): Snippet {
  if (!mcp) throw new CwError('CW_USAGE', `${name} takes no MCP entry`, `See \`cw harness show ${id}\`.`);
  if (!server.command.trim()) throw new CwError('CW_USAGE', '--command is empty', 'Name a program, or leave it out.');
  const keys = [...mcp.section, SERVER_NAME];
  const entry = mcpEntry(mcp, server);
  const render = {
    json: () => JSON.stringify(nested(keys, entry), null, 2),
    toml: () => tomlTable(keys, entry),
    // Version 1.1 also quotes `yes` and `on`, which Python would read as true.
    yaml: () => toYaml(nested(keys, entry), { version: '1.1' }),
  };
  const files = [...mcp.user, ...(mcp.project ?? [])];
  return { harness: id, format: mcp.format, files, snippet: render[mcp.format]().trimEnd() };
}
