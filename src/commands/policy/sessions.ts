import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, done } from '../../cli/format';
import { sessionsReport } from '../../cli/reports';
import type { SessionGrant } from '../../gate/types';

export default class PolicySessions extends CwCommand {
  static override summary = 'List or revoke what was allowed for a session';
  static override flags = {
    revoke: Flags.string({ description: 'End this session', helpValue: 'ID', exclusive: ['revoke-all'] }),
    'revoke-all': Flags.boolean({ description: 'End every session' }),
  };

  async run(): Promise<SessionGrant[] | { revoked: number }> {
    const { flags } = await this.parse(PolicySessions);
    if (flags.revoke === undefined && !flags['revoke-all']) {
      const grants = await this.call('sessions.list', {});
      this.print(...sessionsReport(grants));
      return grants;
    }
    const result = await this.call('sessions.revoke', { id: flags.revoke });
    this.print(done(`Revoked ${count(result.revoked, 'session')}.`));
    return result;
  }
}
