import { existsSync } from 'node:fs';
import { toCwError } from '../diagnostics/error';
import { referencedName } from '../secrets/reference';
import { loadFormat } from './formats/format';
import { cwProgram, type ImportContext } from './import';
import { type ImportedFile, type Imports, importsIn, importsNote } from './record';
import { assertWritable, rewrite } from './rewrite';
import { applyEdits, type Edit, readTextFile } from './text-file';

export interface UndoReport {
  path: string;
  /** The names whose values are in the file again. */
  restored: string[];
  warnings: string[];
}

/** Forgets the file, and deletes the secrets that were made for it alone and are back in it. */
function forget({ vault }: ImportContext, path: string, isBack: (name: string) => boolean, stuck: Set<string>): void {
  const { [path]: entry, ...others }: Imports = importsIn(vault);
  if (!entry) return;
  const { project, names } = entry;
  const sharers = Object.values(others).flatMap((other) => (other.project === project ? other.names : []));
  const unneeded = names.filter(({ name, created }) => {
    const heir = sharers.find((other) => other.name === name);
    if (heir) heir.created ||= created;
    return created && !heir && isBack(name) && !stuck.has(name);
  });
  if (stuck.size > 0) others[path] = { ...entry, names: names.filter(({ name }) => stuck.has(name)) };
  vault.named.delete(
    unneeded.map(({ name }) => ({ name, project })),
    [importsNote(others)],
  );
}

/**
 * Writes the vault's present values over the references that an import left, and keeps every other edit. The file is
 * written before the vault forgets anything. `path` is a key of `importsIn`.
 */
export async function undoImport(context: ImportContext, path: string, entry: ImportedFile): Promise<UndoReport> {
  const { named } = context.vault;
  const format = await loadFormat(entry.format);
  if (!existsSync(path)) {
    const names = entry.names.map(({ name }) => name).join(', ');
    forget(context, path, () => false, new Set());
    return { path, restored: [], warnings: [`${path} is gone, so these stay in the vault: ${names}.`] };
  }
  const file = readTextFile(path);
  const slots = format.slots(entry.readAs, file);
  const valueOf = (name: string): string | undefined =>
    named.get({ name, project: entry.project })?.kind === 'value'
      ? named.stored({ name, project: entry.project })
      : undefined;
  const byName = new Map(entry.names.map((moved) => [moved.name, moved]));
  const [restored, stuck, edits] = [new Set<string>(), new Set<string>(), [] as Edit[]];
  for (const { value: reference, start, end } of slots) {
    const moved = byName.get(referencedName(reference) ?? '');
    if (!moved) continue;
    const value = valueOf(moved.name);
    const spellings = value === undefined ? [] : format.spellings(value, file.text.slice(start, end));
    const text = spellings[moved.spelling] ?? spellings[0];
    const fits = text !== undefined && Buffer.from(text, file.encoding).toString(file.encoding) === text;
    (fits ? restored : stuck).add(moved.name);
    if (fits) edits.push({ start, end, text });
  }
  const edited = applyEdits(file.text, edits);
  const names = new Set(byName.keys());
  const text = format.adapt?.(entry.readAs, edited, names, cwProgram(context.paths)) ?? edited;
  if (text !== file.text) assertWritable(path);
  rewrite(path, file, text);

  // After a kill, the file may hold a value that this run did not write.
  const isBack = (name: string): boolean => restored.has(name) || slots.some(({ value }) => value === valueOf(name));
  const warnings = [...names].flatMap((name) => {
    if (stuck.has(name)) return `cw://${name} stays, since the vault has no value for it that this file can hold.`;
    return isBack(name) || valueOf(name) === undefined
      ? []
      : `The file no longer refers to ${name}, so it stays in the vault.`;
  });
  forget(context, path, isBack, stuck);
  return { path, restored: [...restored], warnings };
}

/** Undoes every import, for `cw uninstall`. A file that fails keeps its record and its secrets, and is in `failed`. */
export async function restoreImportedFiles(context: ImportContext): Promise<{ files: UndoReport[]; failed: string[] }> {
  const files: UndoReport[] = [];
  for (const [path, entry] of Object.entries(importsIn(context.vault))) {
    const refused = (error: unknown): UndoReport => ({ path, restored: [], warnings: [toCwError(error).message] });
    files.push(await undoImport(context, path, entry).catch(refused));
  }
  return { files, failed: Object.keys(importsIn(context.vault)) };
}
