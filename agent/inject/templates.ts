import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Template } from '../../src/inject/arguments';
import type { TextFile } from '../../src/env/text-file';
import type { Call } from '../call';
import { makeFolderFor } from '../runs/private-folder';

export type ReadTemplate = Template & TextFile;

/** Copies of filled-in templates in memory, under their own names, until the command ends. Returns their folder and paths. */
export function writeTemplates(
  call: Call,
  templates: ReadTemplate[],
): { folder: string; copies: (Template & { copy: string })[] } {
  const folder = makeFolderFor(call);
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  call.afterwards(() => Promise.resolve((remove(), {})));
  try {
    const copies = templates.map(({ file, variable, text, encoding }, index) => {
      mkdirSync(join(folder, `${index}`));
      const copy = join(folder, `${index}`, basename(file).replace(/(?<=.)\.(tpl|tmpl|template)$/, ''));
      writeFileSync(copy, text, { encoding, mode: 0o600 });
      return { file, variable, copy };
    });
    return { folder, copies };
  } catch (error) {
    remove();
    throw error;
  }
}
