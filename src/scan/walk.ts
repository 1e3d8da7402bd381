import { readdirSync } from 'node:fs';
import { sep } from 'node:path';

/** Other people's code, and caches. */
const SKIPPED = new Set(
  'node_modules bower_components site-packages __pycache__ .venv .tox .hg .svn .cache .npm .pnpm-store .gradle .m2 .rustup .terraform'.split(
    ' ',
  ),
);

export interface Walker {
  /** Whether to go into a folder. `depth` is 1 for a folder directly in the root. */
  enters(path: string, name: string, depth: number): boolean;
  file(path: string): void;
  failed(path: string, error: unknown): void;
}

/** Links to files are given; links to folders are not followed, so there are no loops. */
export function walk(root: string, walker: Walker): void {
  const pending = [{ folder: root, depth: 1 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { folder, depth } = next;
    try {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const { name } = entry;
        const path = folder.endsWith(sep) ? folder + name : folder + sep + name;
        if (entry.isFile() || entry.isSymbolicLink()) walker.file(path);
        // Of a repository's own files, only this one may hold a login in plain text.
        else if (name === '.git') walker.file(`${path}${sep}config`);
        else if (entry.isDirectory() && !SKIPPED.has(name) && walker.enters(path, name, depth))
          pending.push({ folder: path, depth: depth + 1 });
      }
    } catch (error) {
      walker.failed(folder, error);
    }
  }
}
