// The Keychain trusts the program that made an item. `security` makes gh's, and outlives every upgrade of Node.
import { realpathSync } from 'node:fs';
import { userInfo } from 'node:os';
import type { Environment } from '../../classify/types';
import { attempt, CwError } from '../../diagnostics/error';
import type { Keyring } from '../types';
import { runAppleTool } from './apple-tool';

/** Long enough for a person to answer the Keychain's own prompt. */
const PATIENCE_MS = 30_000;
const NOT_FOUND = 44;
const MAX_LINE_BYTES = 4095;
const FIX = 'Unlock it with `security unlock-keychain`, then try again.';

/** Undefined when there is no such item. */
async function security(args: string[], input?: string): Promise<string | undefined> {
  const { status, stdout, stderr } = await runAppleTool('security', args, { input, timeout: PATIENCE_MS });
  if (status === 0 || status === NOT_FOUND) return status === 0 ? stdout.replace(/\n$/, '') : undefined;
  // A complaint about a typed line may repeat the value.
  const cause = (input ? '' : stderr.trim()) || (status === null ? 'no answer' : `status ${status}`);
  throw new CwError('CW_KEYRING', `the Keychain is locked or out of reach (${cause})`, FIX);
}

const item = (service: string, account: string): string[] => ['-s', service, '-a', account];

export const keychain: Keyring = {
  get: (service, account) => security(['find-generic-password', ...item(service, account), '-w']),

  async set(service, account, value) {
    const words = [...item(service, account), '-w', value].map((word) => `"${word.replace(/["\\]/g, '\\$&')}"`);
    const line = `add-generic-password -U ${words.join(' ')}`;
    // A line break would start another command, and `security` gives other letters back in hexadecimal.
    if (/[^ -~]/.test(line) || line.length >= MAX_LINE_BYTES) {
      const cause = `the Keychain item for ${JSON.stringify(service)} is too long, or is not plain ASCII`;
      throw new CwError('CW_KEYRING', cause, 'Log in again with the tool itself.');
    }
    await security(['-i'], `${line}\n`);
    if ((await keychain.get(service, account)) !== value)
      throw new CwError('CW_KEYRING', 'the Keychain did not keep the item', FIX);
  },

  delete: async (service, account) => void (await security(['delete-generic-password', ...item(service, account)])),
};

/** The Keychain goes with the account's own home. Under another HOME, as in `cw try`, its logins must stay untouched. */
export function keychainFor({ HOME }: Environment): Keyring {
  if (!HOME || attempt(() => realpathSync.native(HOME) === realpathSync.native(userInfo().homedir))) return keychain;
  const cause = "the Keychain is out of reach, since HOME is not your account's home";
  const refuse = (): Promise<never> => Promise.reject(new CwError('CW_KEYRING', cause, 'Run it with your own HOME.'));
  return { get: refuse, set: refuse, delete: refuse };
}
