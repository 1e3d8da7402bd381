import { resolve } from 'node:path';
import { Args, Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, done, warned } from '../../cli/format';
import { openVault } from '../../cli/open-vault';
import { CwError } from '../../diagnostics/error';
import type { Api } from '../../protocol/api';

export default class EnvUndo extends CwCommand {
  static override summary = 'Write the values back into an imported file, and take them out of the vault';
  static override examples = ['cw env undo .env', 'cw env undo --all'];
  static override args = {
    file: Args.string({ description: 'The imported file; .env unless given', ignoreStdin: true }),
  };
  static override flags = { all: Flags.boolean({ summary: 'Undo every import' }) };

  async run(): Promise<Api['env.undo']['result']> {
    const { args, flags } = await this.parse(EnvUndo);
    if (flags.all && args.file) throw new CwError('CW_USAGE', 'both a file and --all were given', 'Give one of them.');
    if ((await this.call('status', {})).vault === 'absent')
      throw new CwError('CW_USAGE', 'there is no vault, so nothing was imported', 'Check CW_HOME.');
    await openVault(this.paths);
    const result = await this.call('env.undo', flags.all ? {} : { path: resolve(args.file ?? '.env') });
    const lines = result.files.flatMap(({ path, restored, warnings }) => [
      ...(restored.length > 0 || warnings.length === 0
        ? [done(`Wrote ${count(restored.length, 'value')} back into ${path}.`)]
        : []),
      ...warnings.map(warned),
    ]);
    this.print(...(lines.length > 0 ? lines : ['No file is imported.']));
    if (result.failed.length > 0) process.exitCode = 1;
    return result;
  }
}
