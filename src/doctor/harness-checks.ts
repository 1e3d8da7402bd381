import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { CommandContext } from '../cli/context';
import { tilde } from '../common/user-files';
import { addPart } from '../harnesses/config/edit';
import { readLedger } from '../harnesses/config/ledger';
import type { Part } from '../harnesses/config/types';
import { partName } from '../harnesses/install';
import { findProfile } from '../harnesses/lookup';
import { type Finding, orOk, warning } from './finding';

function installLine({ harness, purpose }: Part): string {
  return `cw ${purpose === 'mcp' ? 'mcp' : 'hook'} install ${harness}${purpose === 'sandbox' ? ' --sandbox' : ''}`;
}

/** Whether what CmdWarden added to harnesses' files is still there. A harness or project that is gone needs none. */
export function checkHarnessFiles({ paths, env }: CommandContext): Finding[] {
  const parts = readLedger(paths).parts.filter(({ file }) => existsSync(dirname(file)));
  if (parts.length === 0) return [];
  const findings = parts.flatMap((part) => {
    const where = `${partName(part)} in ${tilde(part.file, env)}`;
    try {
      const isMissing = addPart(paths, part, { dryRun: true });
      return isMissing ? warning('hooks', `${where} is missing or changed`, `Run \`${installLine(part)}\`.`) : [];
    } catch (error) {
      return warning('hooks', `${where} cannot be checked`, (error as Error).message);
    }
  });
  const names = new Set(parts.map(({ harness }) => findProfile(harness)?.name));
  return orOk(findings, 'hooks', `in place for ${[...names].join(', ')}`);
}
