import { isReadOnly, writeRaw } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import type { Slot } from './formats/format';
import { readTextFile, type TextFile } from './text-file';

/** Neither empty nor a reference already. */
export function isMovable({ value }: Slot): boolean {
  return value !== '' && !/cw:\/\/|^op:\/\//.test(value);
}

export function assertWritable(path: string): void {
  if (isReadOnly(path))
    throw new CwError('CW_STORAGE', `${path} is read-only`, 'Make it and its folder writable. Nothing was changed.');
}

/** In one step, keeping its mode and any link to it. What an editor has saved since `before` is not overwritten. */
export function rewrite(path: string, before: TextFile, text: string): void {
  if (readTextFile(path).text !== before.text)
    throw new CwError('CW_RETRY', `${path} changed just now, so it was left alone`);
  writeRaw(path, Buffer.from(text, before.encoding).toString('latin1'));
}
