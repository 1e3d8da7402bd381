import { callIfRunning } from '../../cli/client';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';
import type { AgentStatus } from '../../protocol/api';

export default class AgentStart extends CwCommand {
  static override summary = 'Start the agent, unless it runs already';

  async run(): Promise<AgentStatus> {
    await this.parse(AgentStart);
    const first = await this.call('status', {});
    // That call may have replaced an agent of another build.
    const status = (await callIfRunning(this.paths, 'status', {})) ?? first;
    this.print(done(`The agent is running, pid ${status.pid}.`));
    return status;
  }
}
