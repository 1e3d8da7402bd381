import { CwCommand, word } from '../../cli/command';
import { profileReport } from '../../harnesses/describe';
import { profileNamed } from '../../harnesses/lookup';
import type { Profile } from '../../harnesses/types';

export default class HarnessShow extends CwCommand {
  static override summary = "Show a harness's profile: its files, its sandbox, and what was tested";
  static override examples = ['cw harness show codex'];
  static override args = { harness: word('A name from `cw harness list`') };

  async run(): Promise<Profile> {
    const profile = profileNamed((await this.parse(HarnessShow)).args.harness);
    this.print(...profileReport(profile));
    return profile;
  }
}
