import { join } from 'node:path';
import { readJson } from '../home/files';

/** A `dist` folder, and the Node that runs it. */
export interface Build {
  dir: string;
  node: string;
}

export function thisBuild(): Build {
  return { dir: import.meta.dirname, node: process.execPath };
}

export function thisBuildId(): string {
  return (readJson(join(thisBuild().dir, 'build.json')) as { id: string }).id;
}
