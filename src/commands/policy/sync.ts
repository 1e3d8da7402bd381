import { Args, Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { count, done, fields, hint, paint } from '../../cli/format';
import type { TeamStatus } from '../../protocol/team';

export default class PolicySync extends CwCommand {
  static override summary = "Follow a team's signed policy in a git repository, which can only tighten yours";
  static override args = {
    url: Args.string({ description: 'The repository. Without it, fetch the one that is followed', ignoreStdin: true }),
  };
  static override flags = {
    signer: Flags.string({ description: 'Accept it only from the key with this fingerprint', helpValue: 'SHA256:…' }),
    off: Flags.boolean({ description: "Stop following, and drop the team's rules", exclusive: ['signer'] }),
  };

  async run(): Promise<{ team: TeamStatus | null }> {
    const { args, flags } = await this.parse(PolicySync);
    const team = await this.call('team.sync', { url: args.url, signer: flags.signer, off: flags.off });
    if (!team) this.print(done('No team policy is followed.'));
    else {
      this.print(
        done(`${team.changed ? 'Now' : 'Still'} at version ${team.version}, with ${count(team.rules.length, 'rule')}`),
        ...fields([
          ['From', team.url],
          ['Signed by', team.signedBy],
        ]),
        ...team.withoutPack.map((tool) =>
          paint('yellow', `There is no pack for ${tool} here, so its rules do nothing.`),
        ),
        hint('See the rules with `cw policy list`.'),
      );
    }
    return { team };
  }
}
