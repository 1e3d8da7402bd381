import { statSync } from 'node:fs';
import type { Environment } from '../../classify/types';
import { attempt } from '../../diagnostics/error';
import { CHOICE_LABELS, offeredChoices } from '../../gate/describe';
import { GUARD_MS } from '../../gate/key-guard';
import type { Card } from '../../gate/types';
import type { DesktopSystem, DialogOutcome, TraySurface } from '../desktop-types';
import { dialogText, outcomeOfButton } from '../dialog-text';
import { type Finished, runAppleTool, type ToolOptions } from './apple-tool';

/** The dialog is narrow, and wraps a longer line by itself. */
const TEXT_COLUMNS = 40;
const MAX_SHOWINGS = 5;
const PATIENCE_MS = 10_000;
const USER_CANCELLED = -128;

// No button is the default, so Return approves nothing. Escape presses the first, which is Deny.
const ASK = `
app.activate();
let button = '';
for (let showing = 0; showing < ${MAX_SHOWINGS} && !button; showing++) {
  const shown = Date.now();
  try {
    const options = { withTitle: 'CmdWarden', buttons: given.buttons, cancelButton: given.buttons[0] };
    button = app.displayDialog(given.text, options).buttonReturned;
  } catch (error) {
    if (error.errorNumber !== ${USER_CANCELLED}) throw error;
    button = given.buttons[0];
  }
  if (Date.now() - shown < ${GUARD_MS}) button = '';
}
button;`;
const NOTIFY = `app.displayNotification(given.body, { withTitle: 'CmdWarden', subtitle: given.summary });`;

/** The person who sits at the screen owns the console. */
const hasScreen = (): boolean => attempt(() => statSync('/dev/console').uid === process.getuid?.()) ?? false;

/** A caller's text enters the script as JSON in ASCII, and so stays text. */
function runScript(script: string, given: object, options: ToolOptions): Promise<Finished> {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const input = `const given = ${JSON.stringify(given).replace(/[^ -~]/g, escape)};
const app = Application.currentApplication();
app.includeStandardAdditions = true;
${script}`;
  return runAppleTool('osascript', ['-l', 'JavaScript'], { ...options, input });
}

async function showDialog(card: Card, _env: Environment, signal: AbortSignal): Promise<DialogOutcome> {
  // The dialog takes three buttons. `cw gate` and the console offer the fourth.
  const buttons = offeredChoices(card)
    .filter((choice) => choice !== 'always')
    .map((choice) => CHOICE_LABELS[choice]);
  const { status, stdout } = await runScript(ASK, { text: await dialogText(card, TEXT_COLUMNS), buttons }, { signal });
  if (signal.aborted) return 'dismissed';
  return status === 0 ? outcomeOfButton(card, stdout.trim()) : 'unavailable';
}

async function tell(summary: string, body: string): Promise<void> {
  await runScript(NOTIFY, { summary, body }, { timeout: PATIENCE_MS });
}

async function openBrowser(url: string): Promise<number | undefined> {
  const opened = hasScreen() ? await runAppleTool('open', [url], { timeout: PATIENCE_MS }) : undefined;
  return opened?.status === 0 ? opened.pid : undefined;
}

/** Only an app can have a menu bar item, or take a notification back. */
const notificationsOnly = (): TraySurface => ({
  notify: (summary, body) => void tell(summary, body),
  canNotify: Promise.resolve(true),
  update: () => undefined,
  withdrawNotification: () => undefined,
  close: () => undefined,
  closed: new Promise(() => undefined),
});

export const macosDesktop: DesktopSystem = {
  findBrowser: () => (hasScreen() ? '/usr/bin/open' : undefined),
  openBrowser,
  canShowDialog: hasScreen,
  showDialog,
  trayAddress: () => (hasScreen() ? 'screen' : undefined),
  openTray: () => Promise.resolve(notificationsOnly()),
  tell,
};
