import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, test } from '@jest/globals';
import { worlds } from '../../rig';
import { checkout } from '../../rig/tools';
import { expectMainJob, npm, usePrefix } from './support';

const BUILD_LIMIT_MS = 20 * 60_000;
const startWorld = worlds();
const work = mkdtempSync(join(tmpdir(), 'cw-git-url-'));
afterAll(() => rmSync(work, { recursive: true, force: true }));

/** The checkout as it is, uncommitted changes too. */
function repositoryOfCheckout() {
  const repository = join(work, 'repository');
  const git = (cwd, line) => execFileSync('git', line.split(' '), { cwd, encoding: 'utf8' });
  const files = git(checkout, 'ls-files -z --cached --others --exclude-standard').split('\0');
  for (const file of files.filter((each) => each && existsSync(join(checkout, each))))
    cpSync(join(checkout, file), join(repository, file));
  const commit = '-c user.name=Tester -c user.email=tester@example.com -c commit.gpgSign=false commit -qm Snapshot';
  for (const line of ['init -q', 'add -A', commit]) git(repository, line);
  return repository;
}

/** A copy of the checkout's compiled libraries. The clone's own crates are newer, so cargo compiles them again. */
function cargoCache() {
  const cache = join(work, 'cargo');
  for (const name of ['cw-runner', 'cw-system'])
    execFileSync('cp', ['-aT', join(checkout, 'rust-runner/target', name), cache]);
  return cache;
}

test(
  'installed globally from a git URL, it builds itself and does the main job',
  async () => {
    const world = await startWorld();
    const prefix = usePrefix(world, 'prefix');
    const flags = ['--global', '--install-links', '--prefix', prefix, '--prefer-offline', '--no-audit'];
    const url = `git+file://${repositoryOfCheckout()}`;
    await npm(['install', ...flags, url], { cwd: work, env: { CARGO_BUILD_BUILD_DIR: cargoCache() } });
    rmSync(work, { recursive: true });
    world.own(prefix);
    await expectMainJob(world);
  },
  BUILD_LIMIT_MS,
);
