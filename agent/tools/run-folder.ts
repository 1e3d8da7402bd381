import { rmSync } from 'node:fs';
import { makeFolderFor } from '../runs/private-folder';
import type { Run } from '../runs/runs';

/** A folder in memory that ends with the run. */
export function folderFor(run: Run): string {
  const folder = makeFolderFor(run.request.call);
  run.cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
