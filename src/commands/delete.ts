import { Flags } from '@oclif/core';
import { CwCommand, word } from '../cli/command';
import { done } from '../cli/format';
import { describeId } from '../cli/secrets';
import type { NamedSecret } from '../secrets/types';

export default class Delete extends CwCommand {
  static override summary = 'Delete a secret for good';
  static override args = { name: word('The name, as it is meant in this folder') };
  static override flags = {
    project: Flags.string({ description: "Delete this folder's secret of that name", helpValue: 'DIR' }),
    global: Flags.boolean({ description: 'Delete the one that belongs to no project', exclusive: ['project'] }),
  };

  async run(): Promise<NamedSecret> {
    const { args, flags } = await this.parse(Delete);
    const secret = await this.call('secrets.delete', { name: args.name, project: flags.project, global: flags.global });
    this.print(done(`Deleted ${describeId(secret)}.`));
    return secret;
  }
}
