import { thisBuildId } from '../../cli/build';
import { callIfRunning } from '../../cli/client';
import { CwCommand } from '../../cli/command';
import { count, fields, hint, localTime } from '../../cli/format';
import type { AgentStatus as Status } from '../../protocol/api';

export default class AgentStatus extends CwCommand {
  static override summary = 'Show whether the agent runs, without starting it';

  async run(): Promise<Status | { running: false; pid: null }> {
    await this.parse(AgentStatus);
    const status = await callIfRunning(this.paths, 'status', {});
    if (!status) {
      this.print('The agent is not running.', hint('It starts when a command needs it, or with `cw agent start`.'));
      return { running: false, pid: null };
    }
    const otherBuild = status.build === thisBuildId() ? '' : ' (not this one; `cw agent start` replaces it)';
    this.print(
      ...fields([
        ['Agent', `running since ${localTime(status.startedAt)}, pid ${status.pid}`],
        ['Vault', status.vault === 'absent' ? 'none yet' : status.vault],
        ['Opens with', status.slots.join(', ')],
        ['Waiting', count(status.waiting, 'request')],
        ['Memory', `${Math.round(status.rssBytes / 1e6)} MB`],
        ['Build', status.build + otherBuild],
      ]),
    );
    return status;
  }
}
