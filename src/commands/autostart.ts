import { Args } from '@oclif/core';
import { thisBuild } from '../cli/build';
import { CwCommand } from '../cli/command';
import { done } from '../cli/format';
import type { AutostartReport } from '../protocol/autostart';

export default class Autostart extends CwCommand {
  static override summary = 'Start the agent when you log in, or see whether it does';
  static override examples = ['cw autostart', 'cw autostart on', 'cw autostart off'];
  static override args = {
    state: Args.string({ description: 'Leave it out to see the state', options: ['on', 'off'], ignoreStdin: true }),
  };

  async run(): Promise<AutostartReport> {
    const { state } = (await this.parse(Autostart)).args;
    const report = state
      ? await this.call('autostart.set', { enabled: state === 'on', build: thisBuild() })
      : { ...(await import('../autostart/autostart')).autostartState(this.paths, process.env), changes: [] };
    const when = report.enabled ? 'you log in. Undo: cw autostart off' : 'a command first needs it.';
    this.print(...report.changes.map(done), `The agent starts when ${when}`);
    return report;
  }
}
