import { createQueue } from '../../src/common/queue';
import type { Answer, Card } from '../../src/gate/types';
import { desktopSystem } from '../../src/platform/desktop';
import type { Desktop } from '../desktop';

/** The native dialog. It shows one card at a time, so that they never pile up. */
export class Dialogs {
  private readonly inTurn = createQueue();

  constructor(private readonly desktop: Desktop) {}

  get available(): boolean {
    return desktopSystem.canShowDialog(this.desktop.dialogEnv);
  }

  /** Undefined when it could not be shown, or `settled` fired first. */
  show(card: Card, settled: AbortSignal): Promise<Answer | undefined> {
    return this.inTurn(async (): Promise<Answer | undefined> => {
      const outcome = settled.aborted
        ? 'unavailable'
        : await desktopSystem.showDialog(card, this.desktop.dialogEnv, settled);
      if (settled.aborted || outcome === 'unavailable') return undefined;
      return outcome === 'dismissed' ? { choice: 'deny' } : outcome;
    }).catch(() => undefined);
  }
}
