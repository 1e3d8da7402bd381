import { createQueue } from '../../src/common/queue';
import type { Answer, Card } from '../../src/gate/types';
import { desktopSystem } from '../../src/platform/desktop';
import type { Agent } from '../agent';
import type { Desktop } from '../desktop';

/** Where a person can see a card: the native dialog, the console, and whatever watches the gate. */
export class Surfaces {
  private readonly watchers = new Set<{ notify(): void; isSurface: boolean }>();
  private readonly observers = new Set<() => void>();
  private readonly inTurn = createQueue();

  constructor(private readonly desktop: Desktop) {}

  get hasWatchers(): boolean {
    return this.watchers.size > 0;
  }

  /** Whether `cw gate` or a page of the console is open, and so shows every card. */
  get showsAllCards(): boolean {
    return [...this.watchers].some(({ isSurface }) => isSurface);
  }

  get canShowDialog(): boolean {
    return desktopSystem.canShowDialog(this.desktop.dialogEnv);
  }

  /** Returns the function that ends the watch. */
  watch(notify: () => void, isSurface: boolean): () => void {
    const watcher = { notify, isSurface };
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** As `watch`, for what is no surface and does not keep the agent from being replaced. */
  observe(notify: () => void): () => void {
    this.observers.add(notify);
    return () => this.observers.delete(notify);
  }

  notify(): void {
    for (const { notify } of this.watchers) notify();
    for (const notify of this.observers) notify();
  }

  /** One at a time, so that they never pile up. Undefined when it could not be shown, or `settled` fired first. */
  showDialog(card: Card, settled: AbortSignal): Promise<Answer | undefined> {
    const show = async (): Promise<Answer | undefined> => {
      if (settled.aborted) return undefined;
      const outcome = await desktopSystem.showDialog(card, this.desktop.dialogEnv, settled);
      if (settled.aborted || outcome === 'unavailable') return undefined;
      return outcome === 'dismissed' ? { choice: 'deny' } : outcome;
    };
    return this.inTurn(show).catch(() => undefined);
  }

  /** False when there is no display to open it on. */
  summonConsole(agent: Agent): boolean {
    if (!desktopSystem.findBrowser(this.desktop.dialogEnv)) return false;
    import('../console/console').then(({ consoleOf }) => consoleOf(agent).summon()).catch(console.error);
    return true;
  }
}
