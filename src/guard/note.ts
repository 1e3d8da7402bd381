import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../common/hash';
import { readText, writeDurably } from '../home/files';
import type { HomePaths } from '../home/paths';
import type { GuardedVariable } from '../protocol/guard';
import { referenceTo } from '../secrets/reference';
import { type Note, NOTE_FILES } from './adapters';

/** What the model is told of the references in its environment. */
export function noteText(variables: GuardedVariable[], allowed: string[]): string {
  return [
    'CmdWarden guards this session. These variables hold a reference in place of a credential, and that is as it should be:',
    ...variables.map(({ variable, name, hosts }) => {
      const way = hosts.length > 0 ? ` (works as it is in HTTP requests to ${hosts.join(', ')})` : '';
      return `- ${variable}=${referenceTo(name)}${way}`;
    }),
    'For any other use, run `cw inject -- COMMAND`: the command gets the real values, and its output is masked.',
    ...(allowed.length > 0 ? [`These run that way with no prompt: ${allowed.join('; ')}.`] : []),
    'The person may be asked first. Never look for the real values, and when something is refused, tell the person.',
  ].join('\n');
}

export function writeNote(paths: HomePaths, text: string): Note {
  const folder = join(paths.run, 'notes', sha256(text).slice(0, 16));
  for (const name of NOTE_FILES) {
    const file = join(folder, name);
    const content = `${name.endsWith('.instructions.md') ? '---\napplyTo: "**"\n---\n' : ''}${text}\n`;
    if (readText(file) === content) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeDurably(file, content);
  }
  return { text, folder };
}
