import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Args, Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { done, hint, localTime } from '../cli/format';
import { describeHoldings } from '../cli/holdings';
import { offerUnlock, readPassphrase } from '../cli/open-vault';
import { userHome } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { writeDurably } from '../home/files';
import type { Holdings } from '../protocol/backup';

function assertFree(path: string, force: boolean): void {
  const found = attempt(() => statSync(path));
  if (found && !found.isFile()) throw new CwError('CW_USAGE', `${path} is not a file`, 'Name the file to write.');
  if (found && !force) throw new CwError('CW_USAGE', `${path} exists`, 'Name another file, or add --force.');
}

export default class Backup extends CwCommand {
  static override summary = 'Write everything in the vault to one file, sealed with a passphrase of its own';
  static override args = {
    file: Args.string({ description: 'Where to write it (default: ~/cmdwarden-DATE.backup)', ignoreStdin: true }),
  };
  static override flags = {
    stdin: Flags.boolean({ description: "Read the backup's passphrase from standard input" }),
    force: Flags.boolean({ description: 'Write over a file that exists' }),
  };

  async run(): Promise<Holdings & { path: string }> {
    const { args, flags } = await this.parse(Backup);
    // Not in the current folder, where it could be committed.
    const usual = `cmdwarden-${localTime(new Date().toISOString()).slice(0, 10)}.backup`;
    const path = args.file === undefined ? resolve(userHome(process.env), usual) : resolve(args.file);
    assertFree(path, flags.force);
    await offerUnlock(this.paths);
    const passphrase = await readPassphrase('Passphrase for this backup:', { stdin: flags.stdin, isNew: true });
    const { text, ...holdings } = await this.call('backup.make', { path, passphrase });
    writeDurably(path, text);
    this.print(
      done(`Sealed ${describeHoldings(holdings)}, with the policy, in ${path}`),
      hint('Keep it away from this machine. `cw restore FILE` needs the passphrase that you just chose.'),
    );
    return { path, ...holdings };
  }
}
