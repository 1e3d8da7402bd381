// The user's packs are sealed in the vault. `packs.json` is a copy, for telling local commands while that is closed.
import { rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Pack } from '../classify/pack-format';
import { useUserPacks } from '../classify/packs';
import { attempt } from '../diagnostics/error';
import { readJson, writeJson } from '../home/files';
import type { HomePaths } from '../home/paths';
import type { OpenVault } from '../vault/types';

const NOTE = 'packs';

export function sealedPacks(vault: OpenVault): Pack[] {
  return vault.note<Pack[]>(NOTE) ?? [];
}

export function sealPacks(paths: HomePaths, vault: OpenVault, packs: Pack[]): void {
  vault.setNote(NOTE, packs);
  loadSealedPacks(paths, vault);
}

export function loadSealedPacks(paths: HomePaths, vault: OpenVault): void {
  const packs = attempt(() => sealedPacks(vault)) ?? [];
  useUserPacks(packs, true);
  attempt(() => {
    if (packs.length === 0) rmSync(paths.packs, { force: true });
    else if (!isDeepStrictEqual(packsAsFound(paths), packs)) writeJson(paths.packs, { version: 1, packs });
  });
}

export function loadPacksAsFound(paths: HomePaths): void {
  useUserPacks(packsAsFound(paths), false);
}

function packsAsFound(paths: HomePaths): Pack[] {
  const named = (packs: Pack[]): Pack[] => packs.filter((pack) => /^[\w-]+$/.test(pack.tool));
  return attempt(() => named((readJson(paths.packs) as { packs: Pack[] }).packs)) ?? [];
}
