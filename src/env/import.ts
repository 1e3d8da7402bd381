import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { redactText } from '../audit/redact';
import { CwError } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { MIN_SECRET_LENGTH } from '../secrets/finder';
import { referenceTo } from '../secrets/reference';
import type { NewSecret } from '../secrets/types';
import type { Vault } from '../vault/vault';
import { type Format, type FormatName, formatNameOf, loadFormat, type Slot } from './formats/format';
import { type ImportedFile, importsIn, importsNote } from './record';
import { assertWritable, isMovable, rewrite } from './rewrite';
import { applyEdits, type Edit, readTextFile, type TextFile } from './text-file';

export interface ImportContext {
  vault: Vault;
  paths: HomePaths;
}

export interface ImportReport {
  path: string;
  format: FormatName;
  project: string | null;
  /** `command` is the MCP server that gets it. */
  moved: { key: string; name: string; command?: string[] }[];
  warnings: string[];
}

/** A harness started from a desktop has no shell's PATH, so its config names the home's own `cw` in full. */
export const cwProgram = ({ bin }: HomePaths): string => join(bin, 'cw');

/** A name that is free, or that holds this very value. An import never overwrites a secret. */
export function nameFor(key: string, value: string, heldBy: (name: string) => string | undefined): string {
  const base = key.replace(/\W/g, '_').replace(/^\d/, '_$&').slice(0, 120);
  for (let number = 1; ; number++) {
    const name = number === 1 ? base : `${base}_${number}`;
    if ((heldBy(name) ?? value) === value) return name;
  }
}

function newEntry(path: string, format: FormatName): ImportedFile {
  const isOfProject = format === 'env-file' || basename(path) === '.envrc';
  return { format, readAs: path, project: isOfProject ? realpathSync(dirname(path)) : undefined, names: [] };
}

/** Refuses a value that an undo could not write back. */
function checkedSpellings(path: string, file: TextFile, format: Format, { key, value, start, end }: Slot): string[] {
  const spellings = format.spellings(value, file.text.slice(start, end));
  if (spellings.length > 0 && !(file.encoding === 'latin1' && /[\x80-\xff]/.test(value))) return spellings;
  const fix = `Save the file as UTF-8 and put the value in plain quotes, or pass --keep ${key}. Nothing was changed.`;
  throw new CwError('CW_CONFIG', `the value of ${key} in ${path} could not be written back as it is`, fix);
}

function warningsFor(path: string, { text }: TextFile, slots: Slot[], moved: Slot[]): string[] {
  const expanded = new Set(slots.flatMap(({ value }) => value.match(/\$\{\w+\}/g) ?? []));
  const warnings = moved.flatMap(({ key, value, end }) => [
    value.length < MIN_SECRET_LENGTH && `${key} is too short to be masked safely in output.`,
    /^[^"'`]#/.test(text.slice(end - 1, end + 1)) &&
      `dotenv ends the value of ${key} at its #. The rest is a comment, and stays in the file.`,
    expanded.has(`\${${key}}`) &&
      `Another value uses \${${key}}, which dotenv does not expand. Check that your program still gets it.`,
  ]);
  if (statSync(path).nlink > 1) warnings.push('The file has another hard link, which keeps the values.');
  return [...new Set(warnings.filter((warning) => warning !== false))];
}

/**
 * Moves the values of these variables into the vault, and leaves references. The values and the record reach the disk
 * before the file is replaced, so a kill at any moment leaves each value in the file, the vault or both.
 */
export async function importFile(
  { vault, paths }: ImportContext,
  path: string,
  keys: string[],
  canaries: string[] = [],
): Promise<ImportReport> {
  const formatName = formatNameOf(path);
  const format = await loadFormat(formatName);
  const file = readTextFile(path);
  const real = realpathSync(path);
  const slots = format.slots(path, file);
  const wanted = new Set(keys);
  const chosen = slots.filter((slot) => wanted.has(slot.key) && isMovable(slot) && !slot.obstacle);
  const moving = chosen.filter(({ value }) => !canaries.includes(value));
  const imports = importsIn(vault);
  const entry = imports[real] ?? newEntry(path, formatName);
  const { project } = entry;
  const report: ImportReport = { path, format: formatName, project: project ?? null, moved: [], warnings: [] };
  if (moving.length < chosen.length) report.warnings.push('A canary stays in the file, where it is of use.');
  if (moving.length === 0) return report;
  assertWritable(path);

  const added = new Map<string, NewSecret>();
  const heldBy = (name: string): string | undefined =>
    added.get(name)?.value ?? (vault.named.get({ name, project }) && vault.named.stored({ name, project }));
  const edits: Edit[] = [];
  const [names, reported] = [new Set(entry.names.map(({ name }) => name)), new Set<string>()];
  // Of a variable that is set twice, the last value counts, so that one gets the plain name.
  for (const { key, value, start, end, command } of [...moving].reverse()) {
    const written = file.text.slice(start, end);
    const spellings = checkedSpellings(path, file, format, { key, value, start, end });
    // A server may start in any project, whose own secret of that name would hide this one.
    const name = nameFor(command ? `MCP_${key}` : key, value, heldBy);
    if (heldBy(name) === undefined) added.set(name, { name, project, value });
    if (!names.has(name))
      entry.names.push({ name, created: added.has(name), spelling: Math.max(0, spellings.indexOf(written)) });
    edits.push({ start, end, text: format.spellings(referenceTo(name), written)[0] ?? '' });
    if (command || !reported.has(name))
      report.moved.unshift({ key, name, command: command?.map((word) => redactText(word, undefined, [value])) });
    names.add(name);
    reported.add(name);
  }
  const edited = applyEdits(file.text, edits);
  const text = format.adapt?.(path, edited, names, cwProgram(paths)) ?? edited;
  if (format.slots(path, { ...file, text }).length !== slots.length)
    throw new CwError(
      'CW_CONFIG',
      `references would change how ${path} is read`,
      'Put each value on a line of its own, in quotes. Nothing was changed.',
    );

  if (formatName !== 'shell-history') report.warnings.push(...warningsFor(path, file, slots, moving));
  vault.named.save([...added.values()], [importsNote({ ...imports, [real]: entry })]);
  rewrite(path, file, text);
  return report;
}
