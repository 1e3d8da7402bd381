import { existsSync, statSync, writeFileSync } from 'node:fs';
import { packFile } from '../classify/packs';
import { CwError } from '../diagnostics/error';
import { locateTool } from '../harden/find-tool';
import { readText } from '../home/files';
import type { HomePaths } from '../home/paths';
import { checkedPack, type ExampleResult, MAX_PACK_BYTES, runExamples, tooLarge } from './check';
import { draftPack } from './draft';
import { readHelpTree } from './help';

export interface PackTest {
  file: string;
  tool: string;
  examples: ExampleResult[];
  failed: number;
}

const fileOf = (tool: string): string => `${tool}.pack.json`;

/** Takes a file, or the name of a tool whose pack is in this folder. */
export function readPackFile(name: string): { file: string; text: string } {
  const file = /[./\\]/.test(name) ? name : fileOf(name);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new CwError('CW_USAGE', `${file} is not a file`, 'Name a pack, or draft one with `cw pack new TOOL`.');
  if (stats.size > MAX_PACK_BYTES) throw tooLarge(file);
  return { file, text: readText(file) ?? '' };
}

export async function testPackFile(name: string): Promise<PackTest> {
  const { file, text } = readPackFile(name);
  const pack = checkedPack(file, text);
  const examples = await runExamples(pack);
  return {
    file,
    tool: pack.tool,
    examples,
    failed: examples.filter(({ expected, found }) => expected !== found).length,
  };
}

export async function writeDraft(
  paths: HomePaths,
  tool: string,
): Promise<{ file: string; commands: number; unknown: number }> {
  const file = fileOf(tool);
  // Refuses a name that no pack may have.
  checkedPack(`a pack for ${tool}`, JSON.stringify(draftPack(tool, [])));
  if (existsSync(file))
    throw new CwError('CW_EXISTS', `${file} is there already`, 'Edit it, or move it away for a new draft.');
  const program = await locateTool(tool, process.env, paths);
  if (!program)
    throw new CwError('CW_NO_TOOL', `${tool} is not on PATH`, `Install ${tool}: the draft is made from its help.`);
  const pack = { $schema: packFile('pack.schema').href, ...draftPack(tool, await readHelpTree(program, process.env)) };
  writeFileSync(file, `${JSON.stringify(pack, null, 2)}\n`, { flag: 'wx' });
  const classes = Object.values(pack.commands).map((entry) =>
    typeof entry === 'string' ? entry.split(' ')[0] : entry.class,
  );
  return { file, commands: classes.length, unknown: classes.filter((each) => each === 'unknown').length };
}
