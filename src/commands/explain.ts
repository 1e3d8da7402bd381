import { once } from 'node:events';
import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { type Explainer, explainLines } from '../cli/explain-stream';
import { toJson } from '../cli/format';
import { explainReport } from '../cli/reports';
import { CwError } from '../diagnostics/error';
import type { Explanation } from '../protocol/api';

const HOW = 'Run `cw explain -- TOOL ARG...`, or `cw explain --stdin` with one JSON array a line.';

export default class Explain extends CwCommand {
  static override summary = "Show a command's class and what the gate would do, without running it";
  static override usage = ['explain [--json] [--key KEY] -- TOOL ARG...', 'explain --stdin [--key KEY]'];
  static override examples = ['cw explain -- git push --force', 'cw explain --key harness:claude-code -- gh pr merge'];
  static override strict = false;
  static override flags = {
    key: Flags.string({ description: 'Answer for this launcher instead of yours', helpValue: 'KEY' }),
    stdin: Flags.boolean({ description: 'Read one JSON array a line, and write one JSON object a line' }),
  };

  async run(): Promise<Explanation | undefined> {
    const end = this.argv.includes('--') ? this.argv.indexOf('--') : this.argv.length;
    const rest = this.argv.slice(end);
    const { argv, flags } = await this.parse(Explain, this.argv.slice(0, end));
    // In `cw explain git checkout -- FILE`, the dashes are git's.
    const words = argv.length > 0 ? [...(argv as string[]), ...rest] : rest.slice(1);
    const explain: Explainer = (commands) => this.call('explain', { commands, key: flags.key });

    if (flags.stdin) {
      if (words.length > 0) throw new CwError('CW_USAGE', '--stdin takes no command', HOW);
      for await (const answer of explainLines(process.stdin, explain)) {
        if (!process.stdout.write(`${toJson(answer)}\n`)) await once(process.stdout, 'drain');
      }
      return undefined;
    }
    if (words.length === 0) throw new CwError('CW_USAGE', 'no command was given', HOW);
    const [answer] = (await explain([words])) as [Explanation];
    this.print(...explainReport(words, answer));
    return answer;
  }
}
