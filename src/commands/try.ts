import { join } from 'node:path';
import { thisBuild } from '../cli/build';
import { CwCommand } from '../cli/command';
import type { TourReport } from '../demo/tour';

export default class Try extends CwCommand {
  static override summary = 'Take a one-minute tour in a throwaway home; needs no account and touches nothing of yours';

  async run(): Promise<TourReport> {
    await this.parse(Try);
    const { tour } = await import('../demo/tour');
    return tour({
      cli: join(thisBuild().dir, 'cli.cjs'),
      isWatched: Boolean(process.stdin.isTTY && process.stdout.isTTY) && !this.jsonEnabled(),
      print: (...lines) => this.print(...lines),
    });
  }
}
