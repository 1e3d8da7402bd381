import type { ToolState } from '../harden/list';
import { tilde } from '../harden/user-files';
import { type Cell, dim, hint, table } from './format';

function rowOf({ tool, path, hardened, keepLogin, sealed, runs }: ToolState): Cell[] {
  const found: Cell = path ? tilde(path, process.env) : dim('not installed');
  if (!hardened) return [tool, dim('no'), '', found];
  const state: Cell = keepLogin ? { text: 'yes, login kept', style: 'yellow' } : { text: 'yes', style: 'green' };
  return [tool, state, sealed ? { text: 'yes', style: 'green' } : { text: `no: gets ${runs}`, style: 'yellow' }, found];
}

export function toolList(states: ToolState[]): string[] {
  const open = states.filter(({ installed, hardened }) => installed && !hardened).map(({ tool }) => tool);
  const rows = table([['TOOL', 'HARDENED', 'SEALED', 'PROGRAM'].map(dim), ...states.map(rowOf)]);
  return open.length > 0 ? [...rows, '', hint(`To harden the rest: cw harden ${open.join(' ')}`)] : rows;
}
