import { join } from 'node:path';
import { readJson } from '../home/files';

/** The `dist` folder that this code runs from, and the Node that runs it. */
export function thisBuild(): { dir: string; node: string } {
  return { dir: import.meta.dirname, node: process.execPath };
}

export function thisBuildId(): string {
  return (readJson(join(thisBuild().dir, 'build.json')) as { id: string }).id;
}
