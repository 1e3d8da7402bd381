import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { addApplication, removeApplication } from '../../src/console/application';
import { removeCreatedFolders } from '../../src/harden/blocks';
import { homePaths } from '../../src/home/paths';

const home = mkdtempSync(join(tmpdir(), "cw-Zoë's $home-"));
afterAll(() => rmSync(home, { recursive: true }));

test("the entry in Applications starts the home's cw, is added once, and leaves nothing behind", () => {
  const [paths, env] = [homePaths(join(home, '.cmdwarden')), { HOME: home }];
  const journal = { data: { createdFolders: [] }, record: (change) => change(journal.data) };
  mkdirSync(paths.bin, { recursive: true });
  writeFileSync(join(paths.bin, 'cw'), '#!/bin/sh\necho "$@"\n', { mode: 0o755 });

  expect(addApplication(paths, env, journal)).toEqual(['added ~/Applications/CmdWarden Vault.app']);
  const program = join(home, 'Applications/CmdWarden Vault.app/Contents/MacOS/open-vault');
  expect(execFileSync(program, { encoding: 'utf8' })).toBe('vault --from-menu\n');
  expect(addApplication(paths, env, journal)).toEqual([]);
  removeApplication(env, journal);
  removeCreatedFolders(journal);
  expect(readdirSync(home)).toEqual(['.cmdwarden']);
});
