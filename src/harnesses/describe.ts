import { type Cell, dim, fields, hint, table } from '../cli/format';
import { printable } from '../diagnostics/printable';
import type { Profile, Status } from './types';

const STATUSES: Record<Status, Cell> = {
  run: { text: 'run here', style: 'green' },
  documented: { text: 'from documentation', style: 'yellow' },
  planned: dim('planned'),
};

export function profileList(profiles: readonly Profile[]): string[] {
  const rows = profiles.map(({ id, name, status, hook, mcp }): Cell[] => [
    id,
    name,
    STATUSES[status],
    hook ? 'install' : dim('none'),
    mcp ? (mcp.snippetOnly ? 'snippet' : 'install') : dim('none'),
  ]);
  return [
    ...table([['HARNESS', 'NAME', 'STATUS', 'HOOK', 'MCP'].map(dim), ...rows]),
    '',
    hint('"run here" means that the tests drive the real program. More: cw harness show HARNESS'),
  ];
}

export function profileReport(profile: Profile): string[] {
  const { id, name, aliases, status, programs, markers, hook, mcp, sandbox, codeGuard, notes = [] } = profile;
  const remarks = [hook?.note, sandbox?.note, ...notes].filter((note) => note !== undefined);
  return [
    ...fields([
      ['Harness', { text: name, style: 'bold' }],
      ['Names', [id, ...aliases].join(', ')],
      ['Status', STATUSES[status]],
      ['Known by', [...programs, ...markers.map((marker) => `$${marker}`)].join(', ')],
      ['Hook', hook ? `${hook.file} (cw hook install ${id})` : 'none'],
      ['Masks output', hook && (hook.masks ? 'yes' : 'no')],
      ['MCP', mcp ? `${mcp.user[0]} (cw ${mcp.snippetOnly ? 'harness mcp-snippet' : 'mcp install'} ${id})` : 'none'],
      ['MCP, project', mcp?.project?.[0]],
      ['CodeGuard', codeGuard ? `${codeGuard.kind}, ${codeGuard.target}` : 'no known route'],
    ]),
    ...(remarks.length > 0 ? ['', ...remarks.map(printable)] : []),
  ];
}
