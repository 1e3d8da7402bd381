import { setTimeout as sleep } from 'node:timers/promises';
import { AuditLog } from '../src/audit/log';
import type { Environment } from '../src/classify/types';
import type { HomePaths } from '../src/home/paths';
import { platform } from '../src/platform';
import type { Listener } from '../src/platform/types';
import { Broker } from './broker/broker';
import { Desktop } from './desktop';
import { Gate } from './gate/gate';
import { Launchers } from './identity/launchers';
import type { KeyringWait } from './methods/keyring-wait';
import { Runs } from './runs/runs';
import { Store } from './store';
import { TeamChores } from './team/chores';

const BRIEF_WAIT_MS = 500;

/** Everything that lives as long as the agent does. */
export class Agent {
  readonly startedAt = new Date().toISOString();
  readonly runs = new Runs();
  readonly chores = new TeamChores(this);
  readonly audit: AuditLog;
  readonly store: Store;
  readonly desktop: Desktop;
  readonly launchers: Launchers;
  readonly gate: Gate;
  readonly broker: Broker;
  listener: Listener | undefined;
  /** Calls that have arrived and are not yet answered. */
  callsInFlight = 0;

  constructor(
    readonly paths: HomePaths,
    readonly build: string,
  ) {
    this.audit = new AuditLog(paths.audit);
    this.store = new Store(paths, this.audit, () => {
      this.chores.wake();
      this.admitAccounts();
    });
    this.desktop = new Desktop(paths, this.store);
    this.launchers = new Launchers(this.store);
    this.gate = new Gate(this.desktop);
    this.broker = new Broker(this);
  }

  /** Lets in the sandbox accounts that the sealed policy names. */
  admitAccounts(): void {
    platform.accounts?.admit(this.paths, Object.keys(this.store.policy.accounts ?? {}));
  }

  /** Opens the vault if the keyring can. */
  async openVault(env: Environment, wait: KeyringWait = 'full'): Promise<void> {
    if (wait === 'none') return;
    const opening = this.store.openWithKeyring(env.DBUS_SESSION_BUS_ADDRESS, this.desktop.keyringFor(env));
    await (wait === 'brief' ? Promise.race([opening, sleep(BRIEF_WAIT_MS, undefined, { ref: false })]) : opening);
  }
}
