import { tilde } from '../common/user-files';
import type { ToolState } from '../harden/list';
import { type Cell, dim, hint, table } from './format';

function rowOf({ tool, path, hardened, keepLogin, sealed }: ToolState): Cell[] {
  const found: Cell = path ? tilde(path, process.env) : dim('not installed');
  if (!hardened) return [tool, dim('no'), '', found];
  const state: Cell = keepLogin ? { text: 'yes, login kept', style: 'yellow' } : { text: 'yes', style: 'green' };
  return [tool, state, sealed ? { text: 'yes', style: 'green' } : { text: 'no', style: 'yellow' }, found];
}

export function toolList(states: ToolState[]): string[] {
  const open = states.filter(({ installed, hardened }) => installed && !hardened).map(({ tool }) => tool);
  const rows = table([['TOOL', 'HARDENED', 'SEALED', 'PROGRAM'].map(dim), ...states.map(rowOf)]);
  const unsealed = states.filter(({ hardened, sealed }) => hardened && !sealed);
  const notes = unsealed.map(({ tool, runs }) => `A run of ${tool} gets ${runs}.`);
  if (open.length > 0) notes.push(`To harden the rest: cw harden ${open.join(' ')}`);
  return notes.length > 0 ? [...rows, '', ...notes.map(hint)] : rows;
}
