import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt, CwError } from '../diagnostics/error';

/** The refusal when permissions keep an agent from starting in this folder. A sandbox leaves those as they are. */
export function readOnlyHome(folder: string): CwError | undefined {
  const mode = attempt(() => statSync(folder).mode);
  if (mode === undefined) return dirname(folder) === folder ? undefined : readOnlyHome(dirname(folder));
  if (mode & 0o222) return undefined;
  const fix = 'Ask the person to make it writable again, as with `chmod -R u+w`. Do not look for another credential.';
  return new CwError('CW_STORAGE', `CmdWarden's agent cannot work, since ${folder} is read-only`, fix);
}
