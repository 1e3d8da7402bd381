import { CwError } from '../diagnostics/error';
import { printable } from '../diagnostics/printable';
import type { HomePaths } from '../home/paths';
import type { Api } from '../protocol/api';
import { call } from './client';
import { done, paint } from './format';
import { hasTerminal, promptSecret, readSecret } from './input';

export type Opened = Api['unlock']['result'];

export const PASSPHRASE_PROMPT = 'Passphrase or recovery code:';
const TRIES = 3;
const USE_STDIN = 'Run `cw unlock` in a terminal, or pipe a passphrase to `cw unlock --stdin`.';

function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

async function choosePassphrase(): Promise<string> {
  if (!hasTerminal()) {
    throw new CwError('CW_KEYRING', 'there is no vault yet, and no system keyring or terminal to make one', USE_STDIN);
  }
  say('No system keyring is in reach, so a passphrase will protect the vault.');
  return promptTwice('New passphrase:');
}

async function promptTwice(message: string): Promise<string> {
  for (let tried = 0; tried < TRIES; tried++) {
    const passphrase = await promptSecret(message);
    if (passphrase === (await promptSecret('The same again:'))) return passphrase;
    say('The two differ.');
  }
  throw new CwError('CW_PASSPHRASE', 'the passphrases differ, so nothing was changed', 'Run the command again.');
}

/** From standard input under `--stdin`, or else by prompt. A new one is typed twice. */
export function readPassphrase(message: string, { stdin, isNew }: { stdin: boolean; isNew: boolean }): Promise<string> {
  if (stdin && !process.stdin.isTTY) return readSecret(process.stdin);
  if (hasTerminal()) return isNew ? promptTwice(message) : promptSecret(message);
  const fix = 'Run it in a terminal, or add --stdin and pipe the passphrase in.';
  throw new CwError('CW_USAGE', 'there is no terminal to ask for the passphrase on', fix);
}

/** A harness must not show the person a prompt for their passphrase. */
export async function isInHarness(paths: HomePaths): Promise<boolean> {
  return (await call(paths, 'whoami', {})).key.startsWith('harness:');
}

async function unlockByPrompt(paths: HomePaths): Promise<Opened> {
  if (!hasTerminal())
    throw new CwError('CW_LOCKED', 'the vault is locked, and there is no terminal to ask on', USE_STDIN);
  if (await isInHarness(paths)) throw new CwError('CW_LOCKED', 'the vault is locked');
  for (let tried = 1; ; tried++) {
    try {
      return await call(paths, 'unlock', { passphrase: await promptSecret(PASSPHRASE_PROMPT) });
    } catch (error) {
      if (tried === TRIES || (error as CwError).code !== 'CW_PASSPHRASE') throw error;
      say('That does not open the vault.');
    }
  }
}

/** Opens the vault, or creates it: with the system keyring where that works, otherwise by asking. */
export async function openVault(paths: HomePaths): Promise<Opened> {
  const { vault, slots } = await call(paths, 'status', {});
  if (vault === 'unlocked') return { created: false, slots };
  try {
    return await call(paths, 'unlock', {});
  } catch (error) {
    if ((error as CwError).code !== 'CW_KEYRING') throw error;
  }
  return vault === 'absent' ? call(paths, 'unlock', { passphrase: await choosePassphrase() }) : unlockByPrompt(paths);
}

export function recoveryLines(recoveryCode: string): string[] {
  return [
    '',
    `  Recovery code: ${paint('bold', printable(recoveryCode))}`,
    '  It is shown only this once, and opens the vault too. Keep it away from this machine.',
  ];
}

export function creationLines({ slots, recoveryCode = '' }: Opened): string[] {
  return [
    done(`Created the vault. It opens with ${slots.includes('keyring') ? 'your system keyring' : 'your passphrase'}.`),
    ...recoveryLines(recoveryCode),
  ];
}

/** As `openVault`, for a command whose own output must not hold a new vault's recovery code. */
export async function ensureVault(paths: HomePaths): Promise<void> {
  const opened = await openVault(paths);
  if (opened.created) say(`${creationLines(opened).join('\n')}\n`);
}

/** Where there is a terminal, so that nobody types a new passphrase only to hear that the vault is locked. */
export async function offerUnlock(paths: HomePaths): Promise<void> {
  if (hasTerminal() && (await call(paths, 'status', {})).vault === 'locked') await openVault(paths);
}
