// A recursive search names a folder, and shows the lines of any file below it.
import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Environment } from '../classify/types';
import { attempt } from '../diagnostics/error';
import { readTextFile } from '../env/text-file';
import { CREDENTIAL_FILES, placesOf } from '../scan/credential-files';
import { isEnvFile } from '../scan/known-files';

const MAX_FOLDERS = 200;
const SKIPPED = /^(\.git|node_modules)$/;

export interface Search {
  folder: string;
  patterns: string[];
  ignoresCase: boolean;
}

/** Nearest first, since a hook has no time for a whole tree. */
function envFilesBelow(root: string): string[] {
  const [folders, files]: [string[], string[]] = [[root], []];
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (entry.isFile() && isEnvFile(path)) files.push(path);
      else if (entry.isDirectory() && !SKIPPED.test(entry.name) && folders.length < MAX_FOLDERS) folders.push(path);
    }
  }
  return files;
}

/** The pattern is the model's, so it is not run: a line counts when it holds the plain words of one alternative. */
function mayMatch(text: string, { patterns, ignoresCase }: Search): boolean {
  const fold = (words: string): string => (ignoresCase ? words.toLowerCase() : words);
  const lines = fold(text).split('\n');
  return patterns
    .flatMap((pattern) => pattern.split(/\\?\|/, 50))
    .map((choice) => choice.slice(0, 200).replace(/\[[^\]]*\]|\{[^}]*\}|\\\w|.[*?]/g, ' '))
    .map((choice) => fold(choice).match(/[\p{L}\p{N}_=:/@-]+/gu) ?? [])
    .some((words) => lines.some((line) => words.every((word) => line.includes(word))));
}

/** The `.env` and credential files of which a search would show a line. Most searches pass them by. */
export function filesFound(search: Search, env: Environment): string[] {
  const { folder } = search;
  const known = CREDENTIAL_FILES.flatMap((file) => attempt(() => placesOf(file, env)) ?? []);
  return [...known.filter((path) => path.startsWith(join(folder, sep))), ...envFilesBelow(folder)].filter((path) =>
    attempt(() => mayMatch(readTextFile(path).text, search)),
  );
}
