import { CwCommand, word } from '../../cli/command';
import { count, done, hint } from '../../cli/format';
import { ensureVault } from '../../cli/open-vault';
import { CwError } from '../../diagnostics/error';
import type { Api } from '../../protocol/api';

export default class PackAdd extends CwCommand {
  static override summary = 'Seal a pack in the vault, or replace the one that its tool has';
  static override examples = ['cw pack add glab.pack.json'];
  static override args = { pack: word('A file, or a tool whose TOOL.pack.json is here') };

  async run(): Promise<Api['pack.add']['result']> {
    const { pack } = (await this.parse(PackAdd)).args;
    const { readPackFile, testPackFile } = await import('../../packs/files');
    const { file, failed } = await testPackFile(pack);
    if (failed > 0) {
      throw new CwError(
        'CW_CONFIG',
        `${file}: examples: ${count(failed, 'example')} came out wrong`,
        'See them with `cw pack test`.',
      );
    }
    await ensureVault(this.paths);
    const added = await this.call('pack.add', readPackFile(file));
    this.print(
      done(
        `${added.replaced ? 'Replaced' : 'Added'} the pack for ${added.tool}. Later edits count once you add it again.`,
      ),
      ...(added.hardened ? [] : [hint(`Next: cw harden ${added.tool}`)]),
    );
    return added;
  }
}
