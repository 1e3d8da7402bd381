import { statSync } from 'node:fs';
import { sep } from 'node:path';
import { isReadOnly, missingFolders, readRaw, removeEmptyFolders, toRaw, writeRaw } from '../../common/user-files';
import { attempt, CwError } from '../../diagnostics/error';
import type { HomePaths } from '../../home/paths';
import { jsonFormat } from './json-format';
import { readLedger, writeLedger } from './ledger';
import { tomlFormat } from './toml-format';
import type { Content, Format, OwnContent, Part, Scaffold } from './types';

const MAX_BYTES = 32 * 1024 * 1024;
const BOM = '\uFEFF';

const isOwn = (text: string): boolean => /^(#|\/\/) Written by CmdWarden\./.test(text);

const ownFormat: Format<OwnContent> = {
  add(text, content) {
    if (text && !isOwn(text)) throw new SyntaxError('it was not written by CmdWarden');
    return { text: content.text, added: content };
  },
  remove: (text) => (isOwn(text) ? '' : text),
};

const formatOf = ({ format }: Content): Format<Content> =>
  ({ json: jsonFormat, toml: tomlFormat, own: ownFormat })[format] as Format<Content>;

const isSame = (one: Part, other: Part): boolean =>
  one.file === other.file && one.harness === other.harness && one.purpose === other.purpose;

/** Runs an edit on a file's text, and gives the new raw content, or undefined where nothing changes. */
function edited(file: string, edit: (text: string) => string): string | undefined {
  const refuse = (why: string): never => {
    throw new CwError('CW_CONFIG', `${file} cannot be edited: ${why}`);
  };
  const stat = attempt(() => statSync(file));
  if (stat && !stat.isFile()) refuse('it is not a file');
  if (stat && stat.size > MAX_BYTES) refuse(`it is larger than ${MAX_BYTES >> 20} MB`);
  const bytes = Buffer.from(readRaw(file) ?? '', 'latin1');
  const whole =
    attempt(() => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)) ??
    refuse('it is not UTF-8 text');
  const mark = whole.startsWith(BOM) ? BOM : '';
  let after: string;
  try {
    after = mark + edit(whole.slice(mark.length));
  } catch (error) {
    if (error instanceof SyntaxError) refuse(error.message);
    throw error instanceof RangeError ? refuse('it is nested too deeply') : error;
  }
  if (after === whole) return undefined;
  if (isReadOnly(file)) {
    throw new CwError('CW_STORAGE', `${file} is read-only`, 'Make it and its folder writable, and run this again.');
  }
  return toRaw(after);
}

const scaffoldFor = (known: Scaffold | undefined): Scaffold => known ?? { created: [], blanks: {} };

/** False when the file has it already. The journal is written first. */
export function addPart(paths: HomePaths, part: Part, { dryRun = false } = {}): boolean {
  const { file, content } = part;
  const ledger = readLedger(paths);
  const isNew = !attempt(() => statSync(file));
  const scaffold = (ledger.scaffolds[file] = scaffoldFor(isNew ? undefined : ledger.scaffolds[file]));
  let added = content;
  const raw = edited(file, (text) => {
    const result = formatOf(content).add(text, content, scaffold);
    added = result.added;
    return result.text;
  });
  if (raw === undefined || dryRun) return raw !== undefined;

  const earlier = ledger.parts.find((each) => isSame(each, part))?.content;
  if (added.format === 'json' && earlier?.format === 'json') added.items.unshift(...earlier.items);
  scaffold.createdFile ||= isNew;
  ledger.parts = [...ledger.parts.filter((each) => !isSame(each, part)), { ...part, content: added }];
  ledger.createdFolders = [...new Set([...ledger.createdFolders, ...missingFolders(file)])];
  writeLedger(paths, ledger);
  writeRaw(file, raw);
  return true;
}

/** False when the file did not have it. */
export function removePart(paths: HomePaths, part: Part): boolean {
  const { file, content } = part;
  const ledger = readLedger(paths);
  const scaffold = scaffoldFor(ledger.scaffolds[file]);
  const raw = edited(file, (text) => formatOf(content).remove(text, content, scaffold));
  const isSpent = raw === '' && (scaffold.createdFile || content.format === 'own');
  if (raw !== undefined) writeRaw(file, isSpent ? undefined : raw);
  if (!ledger.parts.some((each) => isSame(each, part))) return raw !== undefined;

  ledger.parts = ledger.parts.filter((each) => !isSame(each, part));
  if (!ledger.parts.some((each) => each.file === file)) delete ledger.scaffolds[file];
  const isUsed = (folder: string): boolean => ledger.parts.some((each) => each.file.startsWith(folder + sep));
  removeEmptyFolders(ledger.createdFolders);
  ledger.createdFolders = ledger.createdFolders.filter(isUsed);
  writeLedger(paths, ledger);
  return raw !== undefined;
}
