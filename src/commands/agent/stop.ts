import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';
import { stopAgent } from '../../cli/stop-agent';

export default class AgentStop extends CwCommand {
  static override summary = 'Stop the agent, and wait until it is gone';

  async run(): Promise<{ running: false; pid: null; stopped: boolean }> {
    await this.parse(AgentStop);
    const stopped = await stopAgent(this.paths);
    this.print(stopped ? done('Stopped the agent.') : 'The agent is not running.');
    return { running: false, pid: null, stopped };
  }
}
