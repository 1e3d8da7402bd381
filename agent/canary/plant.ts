import { customAlphabet } from 'nanoid';
import { isReadOnly, missingFolders, readRaw, withLinesAdded, writeRaw } from '../../src/common/user-files';
import { CwError } from '../../src/diagnostics/error';
import type { OpenVault } from '../../src/vault/types';
import { newId } from '../rules';
import { canaryRecords, changeCanaryRecords, type Planted } from './records';

const MAX_CANARIES = 100;
const tokenBody = customAlphabet('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', 36);

/** Adds `NAME=value` to the end of a file. The record comes first, so that a crash leaves no line that is unknown. */
export function plant(vault: OpenVault, file: string, name: string): Planted {
  if (missingFolders(file).length > 0 || isReadOnly(file))
    throw new CwError(
      'CW_USAGE',
      `${file} cannot be written`,
      'Name a file that you may change, in a folder that exists.',
    );
  const text = readRaw(file);
  const { canaries } = canaryRecords(vault);
  const same = canaries.find((canary) => canary.file === file && canary.name === name && text?.includes(canary.value));
  if (same) return same;
  if (/^(\xef\xbb\xbf)?\s*[{[<]|\0/.test(text ?? ''))
    throw new CwError('CW_USAGE', `${file} is not made of NAME=value lines`, 'Name a .env file, or a new file.');
  if (new RegExp(`^(\xef\xbb\xbf)?[ \\t]*(export +)?${name} *[=:]`, 'm').test(text ?? ''))
    throw new CwError('CW_USAGE', `${file} sets ${name} already`, 'Choose another name with --name.');
  if (canaries.length >= MAX_CANARIES)
    throw new CwError(
      'CW_LIMIT',
      `there are ${MAX_CANARIES} canaries already`,
      'Take one out with `cw canary remove`.',
    );

  const value = `ghp_${tokenBody()}`;
  const added = withLinesAdded(text ?? '', [`${name}=${value}`]).slice(text?.length);
  const plantedAt = new Date().toISOString();
  const canary = { id: newId(), file, name, plantedAt, value, added, createdFile: text === undefined };
  changeCanaryRecords(vault, { canaries: [...canaries, canary] });
  writeRaw(file, (text ?? '') + added);
  return canary;
}

/** Takes the line out again, and keeps all that has been written around it since. */
export function uproot(vault: OpenVault, { id, file, value, added, createdFile }: Planted): void {
  const text = readRaw(file);
  if (text?.includes(value)) {
    const line = new RegExp(`^.*${value}.*\\r?\\n?`, 'gm');
    const rest = text.endsWith(added) ? text.slice(0, -added.length) : text.replace(line, '');
    writeRaw(file, rest === '' && createdFile ? undefined : rest);
  }
  changeCanaryRecords(vault, { canaries: canaryRecords(vault).canaries.filter((canary) => canary.id !== id) });
}
