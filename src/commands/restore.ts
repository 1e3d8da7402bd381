import { resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { CwCommand, word } from '../cli/command';
import { done, hint } from '../cli/format';
import { describeHoldings } from '../cli/holdings';
import { offerUnlock, readPassphrase, recoveryLines } from '../cli/open-vault';
import { printable } from '../diagnostics/printable';
import type { RestoreReport } from '../protocol/backup';

function reportLines({ created, restored, kept, enrolled, recoveryCode }: RestoreReport): string[] {
  const differing = [...kept.logins, ...kept.secrets];
  const isNothingNew = !created && restored.logins.length + restored.secrets.length === 0;
  const summary = `Restored ${describeHoldings(restored)}${created ? ', with the policy' : ''}.`;
  const lines = [done(isNothingNew ? 'The backup holds no login or secret that the vault lacks.' : summary)];
  if (enrolled) lines.push(done(`Enrolled this terminal (${enrolled}).`));
  if (differing.length > 0) {
    lines.push("These differ from the backup, and keep the vault's value. --force takes the backup's:");
    lines.push(...differing.map((name) => `  ${printable(name)}`));
  }
  if (!recoveryCode) return [...lines, hint('The rest of the vault, and the policy, are as they were.')];
  const next = "The vault opens with the backup's passphrase. `cw harden gh git` puts the tools behind the gate here.";
  return [...lines, ...recoveryLines(recoveryCode), '', hint(next)];
}

export default class Restore extends CwCommand {
  static override summary = "Make a new home's vault from a backup, or add a backup's logins and secrets to the vault";
  static override args = { file: word('A file that `cw backup` wrote') };
  static override flags = {
    stdin: Flags.boolean({ description: "Read the backup's passphrase from standard input" }),
    force: Flags.boolean({ default: false, description: "Where the vault holds another value, take the backup's" }),
  };

  async run(): Promise<RestoreReport> {
    const { args, flags } = await this.parse(Restore);
    const path = resolve(args.file);
    // A wrong file is refused before anyone types a passphrase.
    (await import('../backup/file')).readBackup(path);
    await offerUnlock(this.paths);
    const passphrase = await readPassphrase('Passphrase of the backup:', { stdin: flags.stdin, isNew: false });
    const report = await this.call('backup.restore', { path, passphrase, force: flags.force });
    this.print(...reportLines(report));
    return report;
  }
}
