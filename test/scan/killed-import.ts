// A program: imports or restores one file with a real vault, and kills itself before its Nth change to the disk.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { importFile } from '../../src/env/import';
import { restoreImportedFiles } from '../../src/env/undo';
import { homePaths } from '../../src/home/paths';
import { readVault } from '../../src/vault/file';
import { Vault } from '../../src/vault/vault';

const [root = '', job, step] = process.argv.slice(2);
const paths = homePaths(root);
const context = { paths, vault: Vault.open(paths, Buffer.alloc(32), readVault(paths)) };

let left = Number(step);
for (const name of ['writeFileSync', 'renameSync', 'fsyncSync'] as const) {
  const original = fs[name] as (...args: unknown[]) => void;
  fs[name] = (...args: unknown[]) => (--left === 0 ? void process.kill(process.pid, 'SIGKILL') : original(...args));
}
syncBuiltinESMExports();

await (job === 'import' ? importFile(context, `${root}/.env`, ['A_TOKEN', 'B_TOKEN']) : restoreImportedFiles(context));
