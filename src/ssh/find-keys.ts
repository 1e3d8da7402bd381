import { realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Environment } from '../classify/types';
import { entriesOf } from '../common/paths';
import { isBareKey } from '../scan/ssh-keys';
import { allSettings, expandHome, plainText, sshConfig, sshFolder, valuesOf } from './config';

export interface KeyFile {
  path: string;
  text: string;
  hasPassphrase: boolean;
}

const MAX_KEY_BYTES = 64 << 10;
const PRIVATE_KEY = /^\s*-----BEGIN (?:[A-Z]+ )?PRIVATE KEY-----([^]{0,400})/;

/** The private keys in `~/.ssh` and those that its config names. A security key's file is no secret, and is left out. */
export function findKeyFiles(env: Environment): KeyFile[] {
  const inFolder = entriesOf(sshFolder(env), { recursive: true }).sort();
  const named = valuesOf(allSettings(sshConfig(env), env), 'identityfile').map((path) => expandHome(path, env));
  const paths = [...inFolder, ...named.filter((path) => isAbsolute(path))];
  const seen = new Set<string>();
  return paths.flatMap((path) => {
    const text = plainText(path, MAX_KEY_BYTES);
    const head = PRIVATE_KEY.exec(text)?.[1];
    if (head === undefined || /sk-(?:ssh|ecdsa)-/.test(Buffer.from(head, 'base64').toString('latin1'))) return [];
    const real = realpathSync(path);
    if (seen.has(real)) return [];
    seen.add(real);
    return [{ path, text, hasPassphrase: !isBareKey(text) }];
  });
}
