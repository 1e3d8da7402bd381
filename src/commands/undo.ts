import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { dim, done, hint, localTime, table } from '../cli/format';
import { confirm } from '../cli/input';
import { printable } from '../diagnostics/printable';
import { shortRef } from '../git/refs';
import type { Undo as Undone } from '../protocol/api';

export default class Undo extends CwCommand {
  static override summary = 'Restore the branches and tags that the last forced push or deletion changed';
  static override flags = { yes: Flags.boolean({ description: 'Restore them without asking' }) };

  async run(): Promise<Undone> {
    const { flags } = await this.parse(Undo);
    const plan = await this.call('undo', {});
    const rows = plan.changes.map(({ ref, now, restored }) => [
      shortRef(ref),
      dim(now ? `is ${now.slice(0, 10)}` : 'was deleted'),
      `back to ${restored.slice(0, 10)}`,
    ]);
    this.print(
      printable(`${plan.launcher} pushed to ${plan.repository} at ${localTime(plan.time)}:`),
      ...table(rows, '  '),
    );
    if (!flags.yes && (this.jsonEnabled() || !(await confirm('Restore them?')))) {
      this.print(hint('Nothing was changed. `cw undo --yes` restores them.'));
      return plan;
    }
    const result = await this.call('undo', { confirm: plan.time });
    this.print(
      done(`Restored ${result.changes.map(({ ref }) => shortRef(ref)).join(', ')}.`),
      hint('`git fetch` brings clones up to date.'),
    );
    return result;
  }
}
