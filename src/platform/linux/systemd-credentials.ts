import { execFile } from 'node:child_process';
import { CwError, errnoOf } from '../../diagnostics/error';
import type { MachineSeal } from '../types';

/** A TPM can take several seconds. */
const PATIENCE_MS = 15_000;
const FIX = 'This slot needs systemd 250 as root, or 256 as another user. The passphrase or recovery code still works.';

export function systemdCredentials(trustedPath: string): MachineSeal {
  const run = (verb: 'encrypt' | 'decrypt', input: string): Promise<string> =>
    new Promise((resolve, reject) => {
      // Only root can read the host's key. For other users, systemd's service seals to their account.
      const args = [...(process.getuid?.() === 0 ? [] : ['--user']), '--name=cmdwarden', verb, '-', '-'];
      const options = { env: { PATH: trustedPath }, timeout: PATIENCE_MS };
      const child = execFile('systemd-creds', args, options, (error, output, complaint) => {
        if (!error) return resolve(output);
        const cause = errnoOf(error) === 'ENOENT' ? 'it is not installed' : complaint.trim().split('\n').at(-1);
        reject(new CwError('CW_KEYRING', `systemd-creds could not ${verb} the key (${cause || 'no answer'})`, FIX));
      });
      child.stdin?.on('error', () => undefined).end(input);
    });
  return { seal: (text) => run('encrypt', text), open: (sealed) => run('decrypt', sealed) };
}
