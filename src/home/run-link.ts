import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { attempt, CwError } from '../diagnostics/error';
import type { HomePaths } from './paths';

/** Everybody may write in its folder, so the name may be another user's. */
function isOwn(link: string, run: string): boolean {
  return attempt(() => readlinkSync(link) === run && lstatSync(link).uid === process.getuid?.()) ?? false;
}

/** For a home whose ssh socket is reached through a link. */
export function placeRunLink({ run, runLink }: HomePaths): void {
  if (!runLink) return;
  attempt(() => symlinkSync(run, runLink));
  if (isOwn(runLink, run)) return;
  const cause = `ssh reaches this home only through a link at ${runLink}, which is taken or cannot be made`;
  throw new CwError('CW_STORAGE', cause, 'Remove what is there, or set CW_HOME to a short, plain path.');
}

export function removeRunLink({ run, runLink }: HomePaths): void {
  if (runLink && isOwn(runLink, run)) rmSync(runLink);
}
