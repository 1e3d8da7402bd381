import { readdirSync } from 'node:fs';
import { Args } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, done, table } from '../../cli/format';
import { CwError } from '../../diagnostics/error';
import type { PackTest as Result } from '../../packs/files';

export default class PackTest extends CwCommand {
  static override summary = 'Check a pack, and class its examples without running them';
  static override examples = ['cw pack test', 'cw pack test glab.pack.json'];
  static override args = {
    pack: Args.string({ description: 'A file or a tool; by default each *.pack.json here', ignoreStdin: true }),
  };

  async run(): Promise<Result[]> {
    const { pack } = (await this.parse(PackTest)).args;
    const names = pack ? [pack] : readdirSync('.').filter((name) => name.endsWith('.pack.json'));
    if (names.length === 0) {
      throw new CwError('CW_USAGE', 'this folder has no *.pack.json', 'Name a file, or run `cw pack new TOOL`.');
    }
    const results = await Promise.all(names.map((await import('../../packs/files')).testPackFile));
    for (const { file, tool, examples, failed } of results) {
      const wrong = examples
        .filter(({ expected, found }) => expected !== found)
        .map(({ command, expected, found, why }) => [
          `${tool} ${command}`,
          `is ${found}, not ${expected}`,
          { text: why, style: 'dim' as const },
        ]);
      const total = count(examples.length, 'example');
      if (failed === 0)
        this.print(done(`${file} is valid, and has ${total}${examples.length > 0 ? ', all right' : ''}.`));
      else
        this.print(
          ...table([[{ text: '✗', style: 'red' }, `${file}: ${failed} of ${total} wrong`]]),
          ...table(wrong, '   '),
        );
      if (failed > 0) process.exitCode = 1;
    }
    return results;
  }
}
