import type { Environment } from '../classify/types';
import { tilde } from '../common/user-files';
import { printable } from '../diagnostics/printable';
import { askHidden } from '../ui/hidden-prompt';
import { findKeyFiles } from './find-keys';
import { openKeyFile } from './key-file';

const TRIES = 3;

/** Asks on the terminal for the passphrase of each key that has one. By the key's path. */
export async function askKeyPassphrases(env: Environment): Promise<Record<string, string>> {
  const given: Record<string, string> = {};
  for (const { path, text } of findKeyFiles(env).filter(({ hasPassphrase }) => hasPassphrase)) {
    let passphrase = Object.values(given).find((earlier) => openKeyFile(text, earlier));
    for (let tried = 0; tried < TRIES && passphrase === undefined; tried++) {
      const question = `Passphrase of ${printable(tilde(path, env))} (Enter leaves it where it is):`;
      const typed = await askHidden(tried > 0 ? `That was not it. ${question}` : question, true);
      if (typed === '') break;
      if (openKeyFile(text, typed)) passphrase = typed;
    }
    if (passphrase !== undefined) given[path] = passphrase;
  }
  return given;
}
