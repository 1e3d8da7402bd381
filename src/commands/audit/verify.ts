import { CwCommand } from '../../cli/command';
import { count, done } from '../../cli/format';

export default class AuditVerify extends CwCommand {
  static override summary = 'Check that no row of the audit log was changed or removed';

  async run(): Promise<{ rows: number }> {
    await this.parse(AuditVerify);
    const result = await this.call('audit.verify', {});
    this.print(done(`The audit log is intact (${count(result.rows, 'row')}).`));
    return result;
  }
}
