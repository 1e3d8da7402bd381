import { resolve } from 'node:path';
import { Args, Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, dim, done, hint, table, warned } from '../../cli/format';
import { ensureVault } from '../../cli/open-vault';
import { printable } from '../../diagnostics/printable';
import { howToUse } from '../../env/describe';

const names = (summary: string, exclusive: string[] = []) =>
  Flags.string({ summary, exclusive, helpValue: 'NAME', multiple: true, multipleNonGreedy: true, delimiter: ',' });

export default class EnvImport extends CwCommand {
  static override summary = "Move a .env file's secrets into the vault, and leave cw:// references";
  static override usage = 'env import [FILE] [--all | --only NAME...] [--keep NAME...] [--dry-run]';
  static override examples = [
    'cw env import .env',
    'cw env import .env.local --keep TEST_KEY',
    'cw env import ~/.bashrc',
  ];
  static override args = {
    file: Args.string({
      description: 'A .env file, shell profile, history or MCP config',
      default: '.env',
      ignoreStdin: true,
    }),
  };
  static override flags = {
    all: Flags.boolean({ summary: 'Move every value, not only those that look secret' }),
    only: names('Move just this variable', ['all']),
    keep: names('Leave this variable in the file'),
    'dry-run': Flags.boolean({ summary: 'Say what would move, and change nothing' }),
    undo: Flags.boolean({ summary: 'The same as `cw env undo`', exclusive: ['all', 'only', 'keep', 'dry-run'] }),
  };

  async run(): Promise<unknown> {
    const { args, flags } = await this.parse(EnvImport);
    const path = resolve(args.file);
    if (flags.undo)
      return this.config
        .runCommand('env:undo', [path, ...(this.jsonEnabled() ? ['--json'] : [])])
        .then(() => undefined);
    const { chooseKeys } = await import('../../env/choose');
    const { keys, kept, warnings } = await chooseKeys(path, flags);
    const rest = (more: string[]): string[] => [
      ...(kept.length > 0 ? [hint(`Left in the file: ${kept.join(', ')}. --only NAME moves one.`)] : []),
      ...[...warnings, ...more].map(warned),
    ];
    if (keys.length === 0 || flags['dry-run']) {
      const summary = keys.length > 0 ? `Would move: ${keys.join(', ')}.` : `${args.file} holds no secret to move.`;
      this.print(printable(summary), ...rest([]));
      return { path, moved: [], wouldMove: keys, kept, warnings };
    }
    await ensureVault(this.paths);
    const report = await this.call('env.import', { path, keys });
    this.print(
      done(`Moved ${count(report.moved.length, 'secret')} from ${args.file} into the vault.`),
      ...table(
        report.moved.map(({ key, name }) => [key, dim(`cw://${name}`)]),
        '  ',
      ),
      ...rest(report.warnings),
      ...howToUse(report, args.file).map(printable),
    );
    return { ...report, kept, warnings: [...warnings, ...report.warnings] };
  }
}
