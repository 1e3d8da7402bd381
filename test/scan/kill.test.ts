import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { buildSync } from 'esbuild';
import { importFile } from '../../src/env/import';
import { restoreImportedFiles } from '../../src/env/undo';
import { homePaths } from '../../src/home/paths';
import { readVault } from '../../src/vault/file';
import { Vault } from '../../src/vault/vault';
import { checkout } from '../rig/tools';

const PLAIN = '# note\nA_TOKEN=first-value\nB_TOKEN="second value"\n';
const IMPORTED = '# note\nA_TOKEN=cw://A_TOKEN\nB_TOKEN="cw://B_TOKEN"\n';
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'cw-kill-')));
afterAll(() => rmSync(scratch, { recursive: true }));

const program = join(scratch, 'program.mjs');
buildSync({
  entryPoints: [join(checkout, 'test/scan/killed-import.ts')],
  outfile: program,
  bundle: true,
  platform: 'node',
  format: 'esm',
  banner: { js: "import{createRequire as r}from'node:module';const require=r(import.meta.url);" },
});

test.each(['import', 'undo'])(
  'a kill at any step of an %s loses no value, and the next run finishes it',
  async (job) => {
    const seen = new Set<string>();
    for (let step = 1; ; step++) {
      const root = mkdtempSync(join(scratch, 'home-'));
      const [paths, file] = [homePaths(root), join(root, '.env')];
      const reopen = () => ({ paths, vault: Vault.open(paths, Buffer.alloc(32), readVault(paths)) });
      const importAll = () => importFile(reopen(), file, ['A_TOKEN', 'B_TOKEN']);
      Vault.create(paths, Buffer.alloc(32), [], {});
      writeFileSync(file, PLAIN);
      if (job === 'undo') await importAll();

      const { signal, status } = spawnSync(process.execPath, [program, root, job, String(step)], {
        env: { HOME: root },
      });

      seen.add(readFileSync(file, 'utf8'));
      if (job === 'import') {
        await importAll();
        expect(readFileSync(file, 'utf8')).toBe(IMPORTED);
      }
      expect((await restoreImportedFiles(reopen())).failed).toEqual([]);
      expect([readFileSync(file, 'utf8'), reopen().vault.named.all()]).toEqual([PLAIN, []]);
      expect(readdirSync(root).filter((name) => name.startsWith('.env'))).toEqual(['.env']);
      if (signal) continue;
      expect(status).toBe(0);
      break;
    }
    expect(seen).toEqual(new Set([PLAIN, IMPORTED]));
  },
);
