import { CwCommand, word } from '../../cli/command';
import { count, done, hint } from '../../cli/format';

export default class PackNew extends CwCommand {
  static override summary = "Draft TOOL.pack.json from a tool's help";
  static override examples = ['cw pack new glab'];
  static override args = { tool: word('The program, which must be on PATH') };

  async run(): Promise<{ file: string; commands: number; unknown: number }> {
    const { tool } = (await this.parse(PackNew)).args;
    const draft = await (await import('../../packs/files')).writeDraft(this.paths, tool);
    this.print(
      done(`Drafted ${draft.file}: ${count(draft.commands, 'command')}, ${draft.unknown} of them unknown.`),
      hint(
        draft.commands === 0
          ? `\`${tool} --help\` listed no commands. Add them by hand (docs/packs.md).`
          : "The classes are guesses from the commands' names. Correct them, and add `credential` (docs/packs.md).",
      ),
      hint(`Then run \`cw pack test ${tool}\` and \`cw pack add ${tool}\`.`),
    );
    return draft;
  }
}
