import { CwCommand } from '../../cli/command';
import { profileList } from '../../harnesses/describe';
import { PROFILES } from '../../harnesses/profiles';
import type { Profile } from '../../harnesses/types';

export default class HarnessList extends CwCommand {
  static override summary = 'List the AI harnesses that CmdWarden knows, and what it can do for each';

  async run(): Promise<readonly Profile[]> {
    await this.parse(HarnessList);
    this.print(...profileList(PROFILES));
    return PROFILES;
  }
}
