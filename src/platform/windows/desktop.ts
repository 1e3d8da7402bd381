import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../classify/types';
import { cardTitle, CHOICE_LABELS, describeCard, offeredChoices } from '../../gate/describe';
import { GUARD_MS } from '../../gate/key-guard';
import type { Card } from '../../gate/types';
import type { DesktopSystem, DialogOutcome } from '../desktop-types';
import { knownFolder, system } from './addon';

/** Each has `--app`, which opens a window without tabs or an address bar. */
const APP_BROWSERS = ['Microsoft/Edge/Application/msedge.exe', 'Google/Chrome/Application/chrome.exe'];
const TEXT_COLUMNS = 72;
const LABEL_COLUMNS = 17;
const TEXT_LINES = 24;
const NOT_SHOWN = -2;

function findBrowser(): string | undefined {
  const folders = system().hasDesktop() ? [knownFolder('programs32'), knownFolder('programs')] : [];
  return APP_BROWSERS.flatMap((browser) => folders.map((folder) => join(folder, browser))).find(existsSync);
}

async function openBrowser(url: string, env: Environment): Promise<number | undefined> {
  const program = findBrowser();
  if (!program) return undefined;
  const browser = spawn(program, [`--app=${url}`, '--window-size=1280,860'], { env, detached: true, stdio: 'ignore' });
  browser.unref();
  return once(browser, 'spawn').then(
    () => browser.pid,
    () => undefined,
  );
}

/** A caller's text is indented, so that it never stands where it could pass for a label. */
async function linesOf(card: Card): Promise<string[]> {
  const { layOut } = await import('../../gate/layout');
  const rows = layOut(describeCard(card), TEXT_COLUMNS, TEXT_LINES).flatMap(({ label, lines }) =>
    lines.map((line, index) => `${(index === 0 ? (label ?? '') : '').padEnd(LABEL_COLUMNS)}${line}`),
  );
  return [cardTitle(card), '', ...rows];
}

async function showDialog(card: Card, _env: Environment, signal: AbortSignal): Promise<DialogOutcome> {
  const choices = offeredChoices(card);
  const dialog = {
    title: 'CmdWarden',
    lines: await linesOf(card),
    columns: LABEL_COLUMNS + TEXT_COLUMNS,
    buttons: choices.map((choice) => CHOICE_LABELS[choice]),
    guardMs: GUARD_MS,
  };
  if (signal.aborted) return 'dismissed';
  const withdraw = (): void => system().withdrawDialog();
  signal.addEventListener('abort', withdraw);
  const button = await new Promise<number>((resolve) => system().showDialog(dialog, resolve));
  signal.removeEventListener('abort', withdraw);
  const choice = choices[button];
  if (!choice) return button === NOT_SHOWN ? 'unavailable' : 'dismissed';
  return choice === 'session' ? { choice, length: 'idle' } : { choice };
}

export const windowsDesktop: DesktopSystem = {
  findBrowser,
  openBrowser,
  canShowDialog: () => system().hasDesktop(),
  showDialog,
  trayAddress: () => (system().hasDesktop() ? 'desktop' : undefined),
  openTray: async (_address, state, onClick) => (await import('./tray')).openTray(state, onClick),
  async tell(title, body) {
    const lines = body.match(new RegExp(`\\S.{0,${TEXT_COLUMNS - 1}}(?=\\s|$)`, 'g')) ?? [];
    const dialog = { title, lines, columns: TEXT_COLUMNS, buttons: ['Close'], guardMs: 0 };
    if (system().hasDesktop()) await new Promise((resolve) => system().showDialog(dialog, resolve));
  },
};
