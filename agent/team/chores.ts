import { type CwError, toCwError } from '../../src/diagnostics/error';
import type { Agent } from '../agent';

/** A burst of commands makes one request to the collector. */
const DELAY_MS = 2000;
const MAX_RETRY_MS = 60_000;
const SYNC_EVERY_MS = 15 * 60_000;

/** Keeps the team's policy fresh and the audit log exported. Without either, it loads nothing and sets no timer. */
export class TeamChores {
  /** Why the last attempt failed. */
  readonly problems: { sync?: CwError; export?: CwError } = {};
  private exportTimer: NodeJS.Timeout | undefined;
  private syncTimer: NodeJS.Timeout | undefined;

  constructor(private readonly agent: Agent) {}

  /** Called when the vault opens, and after each audit row. */
  wake(): void {
    const { policy, unlocked } = this.agent.store;
    if (!unlocked) return;
    if (policy.auditExport && !this.exportTimer) this.scheduleExport(DELAY_MS);
    if (policy.team && !this.syncTimer) this.scheduleSync(DELAY_MS);
  }

  async export(): Promise<void> {
    const { exportAudit } = await import('./export');
    this.problems.export = await exportAudit(this.agent).then(() => undefined, toCwError);
  }

  /** Returns whether the policy changed. A failure of the one that is followed is kept for `cw doctor`. */
  async sync(url: string, signer?: string): Promise<boolean> {
    const { syncTeamPolicy } = await import('./sync');
    try {
      const changed = await syncTeamPolicy(this.agent, url, signer);
      this.problems.sync = undefined;
      return changed;
    } catch (error) {
      if (url === this.agent.store.policy.team?.url && !signer) this.problems.sync = toCwError(error);
      throw error;
    }
  }

  private scheduleExport(delay: number): void {
    this.exportTimer = setTimeout(async () => {
      await this.export();
      this.exportTimer = undefined;
      if (this.problems.export && this.agent.store.unlocked) this.scheduleExport(Math.min(2 * delay, MAX_RETRY_MS));
    }, delay).unref();
  }

  private scheduleSync(delay: number): void {
    this.syncTimer = setTimeout(async () => {
      const { policy, unlocked } = this.agent.store;
      if (!unlocked || !policy.team) return void (this.syncTimer = undefined);
      await this.sync(policy.team.url).catch(() => undefined);
      this.scheduleSync(SYNC_EVERY_MS);
    }, delay).unref();
  }
}
