import { realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Environment } from '../classify/types';
import { isReadOnly, readRaw, tilde, toRaw, writeRaw } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import type { StockStore } from '../harden/types';
import { placeRunLink } from '../home/run-link';
import { loginName, vaultLogins } from '../logins/login-list';
import { isWindows } from '../platform/choose';
import type { LoginWithSecret } from '../vault/types';
import { findKeyFiles, type KeyFile } from './find-keys';
import { type HeldKey, keyIn } from './held-keys';
import { openKeyFile } from './key-file';
import { fingerprintOf, typeOf } from './keys';

const MARK = "# The private key is in CmdWarden's vault. `cw unharden ssh` puts it back.";

/** With the public key in its place, `ssh -i`, `IdentityFile` and git's `user.signingKey` pick that key from the agent. */
function standIn({ blob, comment }: HeldKey): string {
  return toRaw(`${MARK}\n${typeOf(Buffer.from(blob, 'base64'))} ${blob} ${comment.replace(/\p{Cc}/gu, ' ')}\n`);
}

/** The login that a file holds, or why it stays where it is. */
function loginOf(
  { path, text, hasPassphrase }: KeyFile,
  env: Environment,
  passphrase?: string,
): LoginWithSecret | string {
  const shown = tilde(path, env);
  const opened = openKeyFile(text, passphrase);
  if (!opened && hasPassphrase)
    return `${shown} has a passphrase, so it stays. To move it, run \`cw harden ssh\` on a terminal and type that.`;
  if (!opened) return `${shown} is damaged, or is no ed25519, RSA or ECDSA key, so it stays.`;
  // A key of one's own is often read-only itself, which does not mean that it should stay.
  if (isReadOnly(isAbsolute(shown) ? path : `${realpathSync(path)}.cw-draft`))
    return `${shown} cannot be replaced, so it stays.`;
  const held: HeldKey = {
    version: 1,
    path,
    original: readRaw(path) ?? '',
    pkcs8: opened.key.export({ type: 'pkcs8', format: 'der' }).toString('base64'),
    blob: opened.blob.toString('base64'),
    comment: opened.comment || path,
  };
  const host = fingerprintOf(opened.blob);
  return {
    tool: 'ssh',
    host,
    protocol: 'https',
    account: shown,
    active: true,
    source: shown,
    secret: JSON.stringify(held),
  };
}

function keysOnDisk(env: Environment, passphrases: Record<string, string> = {}) {
  const found = findKeyFiles(env).map((file) => loginOf(file, env, passphrases[file.path]));
  return {
    logins: found.filter((each) => typeof each !== 'string'),
    warnings: found.filter((each) => typeof each === 'string'),
  };
}

export const sshStore: StockStore = {
  read(_program, { env, passphrases, paths }) {
    if (isWindows) throw new CwError('CW_USAGE', 'CmdWarden cannot be the ssh agent on Windows', 'Leave ssh out.');
    // Before any key moves.
    placeRunLink(paths);
    const stock = keysOnDisk(env, passphrases);
    const remove = (): Promise<void> => {
      for (const key of stock.logins.map(keyIn)) {
        if (readRaw(key.path) !== key.original) throw new CwError('CW_RETRY', `${key.path} changed while it was moved`);
        writeRaw(key.path, standIn(key));
      }
      return Promise.resolve();
    };
    return Promise.resolve({ ...stock, remove });
  },

  restore({ vault, env, pins }, report) {
    for (const login of vaultLogins(vault, 'ssh')) {
      const key = keyIn(login);
      const now = readRaw(key.path);
      if (now === key.original) continue;
      const isStandIn = now?.includes(key.blob) && now.includes(MARK);
      // A key that was made under the same name since is not overwritten, and the older one is not lost.
      const isFree = isStandIn || (now === undefined && !pins().ssh?.keepLogin);
      const path = isFree ? key.path : `${key.path}.old-${login.host.slice(7).replace(/\W/g, '').slice(0, 8)}`;
      writeRaw(path, key.original);
      report.changes.push(`put ${loginName(login)} back in ${tilde(path, env)}`);
    }
    return Promise.resolve([]);
  },

  exposed: ({ env }) => Promise.resolve(keysOnDisk(env)),
};
