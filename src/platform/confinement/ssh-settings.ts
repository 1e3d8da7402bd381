import { writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { filesMatching, plainText, settingIn, valuesOf } from '../../ssh/config';
import { resolvedPath } from './paths';

/**
 * In a user namespace root's files seem to be nobody's, and ssh then stops at any that its settings include. Gives the
 * mounts that put the user's own copy, kept in `folder`, over each.
 */
export function ownSshSettings(settings: string, folder: string): string[] {
  const mounts: string[] = [];
  const files = new Set([settings]);
  for (const file of files) {
    const text = plainText(file);
    for (const pattern of valuesOf(text.split('\n').flatMap(settingIn), 'include'))
      for (const path of filesMatching(resolve(dirname(settings), pattern))) files.add(resolvedPath(path));
    if (file === settings || !text) continue;
    const copy = join(folder, `ssh-settings-${mounts.length}`);
    writeFileSync(copy, text, { mode: 0o600 });
    mounts.push('--ro-bind', copy, file);
  }
  return mounts;
}
