import type { Verified } from '../../audit/types';
import { CwCommand } from '../../cli/command';
import { count, done } from '../../cli/format';

export default class AuditVerify extends CwCommand {
  static override summary = 'Check that no row of the audit log was changed or removed';

  async run(): Promise<Verified> {
    await this.parse(AuditVerify);
    const result = await this.call('audit.verify', {});
    const rotated = result.rotatedOut > 0 ? `; ${count(result.rotatedOut, 'older row')} made way for them` : '';
    this.print(done(`The audit log is intact (${count(result.rows, 'row')}${rotated}).`));
    return result;
  }
}
