import { CwError } from '../diagnostics/error';
import { kindOfSetting } from '../scan/find-secrets';
import { formatNameOf, type FormatName, loadFormat, type Slot } from './formats/format';
import { isMovable } from './rewrite';
import { readTextFile } from './text-file';

export interface Choice {
  all?: boolean;
  only?: string[];
  keep?: string[];
}

/** What kind of secret a slot holds, if any. Every slot of a history is one already. */
export function kindOfSlot(format: FormatName, slot: Slot): string | undefined {
  if (!isMovable(slot)) return undefined;
  return kindOfSetting(slot.key, slot.value) ?? (format === 'shell-history' ? 'secret' : undefined);
}

/** Which variables of a file an import moves, which it leaves, and which secrets it cannot move. */
export async function chooseKeys(
  path: string,
  { all, only, keep = [] }: Choice,
): Promise<{ keys: string[]; kept: string[]; warnings: string[] }> {
  const format = formatNameOf(path);
  const slots = (await loadFormat(format)).slots(path, readTextFile(path));
  const keysOf = (some: Slot[]): string[] => [...new Set(some.map(({ key }) => key))];
  const unknown = [...(only ?? []), ...keep].find((key) => !keysOf(slots).includes(key));
  if (unknown !== undefined)
    throw new CwError(
      'CW_USAGE',
      `${path} does not set ${unknown}`,
      `It sets: ${keysOf(slots).join(', ') || 'nothing'}.`,
    );
  const wanted = slots.filter(
    (slot) =>
      isMovable(slot) && !keep.includes(slot.key) && (only?.includes(slot.key) ?? (all || kindOfSlot(format, slot))),
  );
  const keys = keysOf(wanted.filter(({ obstacle }) => !obstacle));
  const chosen = new Set(keys);
  return {
    keys,
    kept: keysOf(slots.filter(isMovable)).filter((key) => !chosen.has(key)),
    warnings: wanted.flatMap(({ key, obstacle }) => (obstacle ? [`${key} stays, since ${obstacle}.`] : [])),
  };
}
