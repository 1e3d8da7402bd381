import type { Environment } from '../classify/types';
import type { Answer, Card } from '../gate/types';

export type DialogOutcome = Answer | 'dismissed' | 'unavailable';

export interface MenuItem {
  /** The same for as long as the item does the same, so that a click on a stale menu does nothing else. */
  key: string;
  label: string;
  click(): void;
}

export interface TrayState {
  count: number;
  status: string;
  menu: MenuItem[];
}

/** The tray icon, and one notification that each new text replaces. */
export interface TraySurface {
  update(state: TrayState): void;
  notify(summary: string, body: string): void;
  withdrawNotification(): void;
  canNotify: Promise<boolean>;
  close(): void;
  closed: Promise<unknown>;
}

/** What a system shows on the person's screen. */
export interface DesktopSystem {
  findBrowser(env: Environment): string | undefined;
  /** The pid of what it started, or undefined when there is no display or browser. */
  openBrowser(url: string, env: Environment): Promise<number | undefined>;
  canShowDialog(env: Environment): boolean;
  /** Aborting closes the dialog, which then counts as dismissed. */
  showDialog(card: Card, env: Environment, signal: AbortSignal): Promise<DialogOutcome>;
  /** Names the desktop whose tray this environment reaches, if there is one. */
  trayAddress(env: Environment): string | undefined;
  openTray(address: string, state: TrayState, onClick: () => void): Promise<TraySurface>;
  /** Shows one notification from a command that has no terminal, where the desktop has them. */
  tell(summary: string, body: string): Promise<void>;
}
