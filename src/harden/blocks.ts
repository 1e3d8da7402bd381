import type { Environment } from '../classify/types';
import {
  isReadOnly,
  linesOf,
  missingFolders,
  readRaw,
  removeEmptyFolders,
  tilde,
  toRaw,
  writeRaw,
} from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { printable } from '../diagnostics/printable';
import type { HomePaths } from '../home/paths';
import type { BlockRecord, Journal } from './journal';

/** Lines that CmdWarden keeps between two markers in one of the user's files. */
export interface Block {
  purpose: BlockRecord['purpose'];
  begin: string;
  end: string;
  lines: string[];
  /** The line that opens the block's section, which has to stay when somebody added to that section. */
  header?: string;
}

export type Outcome = 'changed' | 'unchanged' | 'read-only';

/** The markers name the home, so that two homes leave each other's blocks alone. */
export function markedBlock(paths: HomePaths, purpose: Block['purpose'], lines: string[], header?: string): Block {
  const name = `CmdWarden ${printable(paths.root)}`;
  return {
    purpose,
    begin: `# >>> ${name} (\`cw unharden\` removes this) >>>`,
    end: `# <<< ${name} <<<`,
    lines,
    header,
  };
}

function render({ begin, header, lines, end }: Block): string {
  return toRaw([begin, ...(header ? [header] : []), ...lines, end, ''].join('\n'));
}

/** Lines that others put between the markers stay: `git config` adds its keys there. */
function withoutBlock(raw: string, block: Block, addedBreak: boolean): string {
  const lines = linesOf(raw);
  const is = (line: string, own: string | undefined): boolean =>
    line.replace(/^\xef\xbb\xbf|[\t\r\n]/g, '') === toRaw(own ?? '\n').replaceAll('\t', '');
  const first = lines.findIndex((line) => is(line, block.begin));
  if (first < 0) return raw;
  const end = lines.findIndex((line, index) => index > first && is(line, block.end));
  const next = end < 0 ? first + linesOf(render(block)).length - 1 : end + 1;
  const inside = lines
    .slice(first + 1, next)
    .filter((line) => ![block.end, ...block.lines].some((own) => is(line, own)));
  const foreign = inside.every((line) => is(line, block.header)) ? [] : inside;
  const before = lines.slice(0, first).join('');
  const after = [...foreign, ...lines.slice(next)].join('');
  return withoutBlock(addedBreak && !after ? before.replace(/\n$/, '') : before + after, block, false);
}

export function hasBlock(path: string, block: Block): boolean {
  return (readRaw(path) ?? '').replaceAll('\r\n', '\n').includes(render(block));
}

/** Makes the block the last thing in the file. */
export function appendBlock(journal: Journal, path: string, block: Block): Outcome {
  const raw = attempt(() => readRaw(path));
  if (raw?.endsWith(render(block)) && journal.data.blocks[path]) return 'unchanged';
  if (isReadOnly(path)) return raw?.includes(toRaw(block.lines.at(-1)!)) ? 'unchanged' : 'read-only';
  const known = journal.data.blocks[path];
  const rest = withoutBlock(readRaw(path) ?? '', block, known?.addedBreak ?? false);
  const addedBreak = rest !== '' && !rest.endsWith('\n');
  recordBlock(journal, path, block, raw === undefined, addedBreak);
  writeRaw(path, rest + (addedBreak ? '\n' : '') + render(block), 0o644);
  return 'changed';
}

/** Makes the block the first thing in the file. */
export function prependBlock(journal: Journal, path: string, block: Block): Outcome {
  const raw = attempt(() => readRaw(path));
  if (raw?.startsWith(render(block)) && journal.data.blocks[path]) return 'unchanged';
  if (isReadOnly(path)) return raw?.includes(toRaw(block.lines.at(-1)!)) ? 'unchanged' : 'read-only';
  recordBlock(journal, path, block, raw === undefined, false);
  writeRaw(path, render(block) + withoutBlock(readRaw(path) ?? '', block, false));
  return 'changed';
}

function recordBlock(journal: Journal, path: string, { purpose }: Block, isNew: boolean, addedBreak: boolean): void {
  journal.record(({ blocks, createdFolders }) => {
    blocks[path] = { purpose, createdFile: isNew || !!blocks[path]?.createdFile, addedBreak };
    createdFolders.push(...missingFolders(path).filter((folder) => !createdFolders.includes(folder)));
  });
}

export function removeBlock(journal: Journal, path: string, block: Block): Outcome {
  const { createdFile = false, addedBreak = false } = journal.data.blocks[path] ?? {};
  const raw = readRaw(path);
  const rest = raw && withoutBlock(raw, block, addedBreak);
  if (rest !== raw && isReadOnly(path)) return 'read-only';
  writeRaw(path, createdFile && !rest ? undefined : rest);
  journal.record(({ blocks }) => delete blocks[path]);
  return rest === raw ? 'unchanged' : 'changed';
}

export function filesWithBlock(journal: Journal, purpose: Block['purpose']): string[] {
  return Object.keys(journal.data.blocks).filter((path) => journal.data.blocks[path]?.purpose === purpose);
}

/** From every file that has one. Returns the files that changed, as a report shows them, and warns of the read-only. */
export function removeBlocks(
  journal: Journal,
  purpose: Block['purpose'],
  blockIn: (file: string) => Block,
  { env, warnings }: { env: Environment; warnings: string[] },
): string[] {
  return filesWithBlock(journal, purpose).flatMap((file) => {
    const outcome = removeBlock(journal, file, blockIn(file));
    if (outcome === 'read-only') warnings.push(`${tilde(file, env)} is read-only. Delete its CmdWarden block.`);
    return outcome === 'changed' ? tilde(file, env) : [];
  });
}

export function removeCreatedFolders(journal: Journal): void {
  removeEmptyFolders(journal.data.createdFolders);
  journal.record((data) => (data.createdFolders = []));
}
