import { rmSync } from 'node:fs';
import { makePrivateFolder } from '../runs/private-folder';
import type { Run } from '../runs/runs';

/** A folder in memory that ends with the run. */
export function folderFor(run: Run): string {
  const folder = makePrivateFolder(run.request.call.agent.paths);
  run.cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
