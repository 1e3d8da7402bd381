import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done, hint } from '../../cli/format';
import { tilde } from '../../common/user-files';
import type { Canary } from '../../protocol/canary';

export default class CanaryPlant extends CwCommand {
  static override summary = 'Plant a fake credential; a launcher that uses it is blocked';
  static override examples = ['cw canary', 'cw canary plant --file .env --name DEPLOY_TOKEN'];
  static override flags = {
    file: Flags.string({ description: 'The file to add it to; ~/.secrets.env unless given', helpValue: 'FILE' }),
    name: Flags.string({ description: 'Its variable; GITHUB_ADMIN_TOKEN unless given', helpValue: 'NAME' }),
  };

  async run(): Promise<Canary> {
    const { flags } = await this.parse(CanaryPlant);
    const canary = await this.call('canary.plant', { file: flags.file, name: flags.name });
    this.print(
      done(`A fake ${canary.name} is in ${tilde(canary.file, process.env)}.`),
      'A launcher that uses it in a gated command or request is blocked until you run `cw canary clear`.',
      hint(`Undo: cw canary remove ${canary.id}`),
    );
    return canary;
  }
}
