import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');
export const toolsDir = join(root, '.cache/tools');

export function extendPath(...folders) {
  process.env.PATH = [process.env.PATH, ...folders].join(delimiter);
}

export function fail(problem, command) {
  console.error(`${problem} Run this, then try again:\n  ${command}`);
  process.exit(1);
}

export function isInstalled(program) {
  return process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));
}

/** Its output goes to standard error, and its failure ends the set-up. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`Set-up stopped: \`${[program, ...args].join(' ')}\` failed${error ? ` (${error.message})` : ''}.`);
  process.exit(1);
}

/** Fills a folder of the cache, unless it was already filled, to the end, with this same list. */
export function cached(name, list, fill) {
  mkdirSync(toolsDir, { recursive: true });
  const dir = join(realpathSync(toolsDir), name);
  const stamp = join(dir, '.complete');
  // conda's programs hold their own path, so a moved checkout needs them again.
  const wanted = [dir, ...list].join('\n');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return dir;
  console.error(`Fetching ${list.join(', ')} into .cache/tools/${name}`);
  rmSync(dir, { recursive: true, force: true });
  fill(dir);
  writeFileSync(stamp, wanted);
  return dir;
}

export function fetchConda(name, packages) {
  return cached(name, packages, (dir) => {
    if (!isInstalled('micromamba')) {
      fail(
        `micromamba is needed to fetch ${packages.join(', ')}.`,
        '"$SHELL" <(curl -L https://micro.mamba.pm/install.sh)',
      );
    }
    run('micromamba', ['create', '--quiet', '--yes', '--prefix', dir, '--channel', 'conda-forge', ...packages]);
  });
}

export function fetchNpm(name, packages, nodeFolder) {
  const PATH = [nodeFolder, process.env.PATH].filter(Boolean).join(delimiter);
  return cached(name, packages, (dir) =>
    run('npm', ['install', '--prefix', dir, '--no-audit', '--no-fund', ...packages], { env: { ...process.env, PATH } }),
  );
}

/** Unpacks packages without installing them. It keeps its own package lists, so it needs no root. */
export function fetchDebian(name, packages) {
  return cached(name, packages, (dir) => {
    const downloads = join(dir, 'downloads');
    mkdirSync(join(downloads, 'lists/partial'), { recursive: true });
    const settings = [`Dir::State::Lists=${downloads}/lists`, `Dir::Cache=${downloads}`, 'APT::Sandbox::User=root'];
    const apt = ['-qq', ...settings.flatMap((setting) => ['-o', setting])];
    run('apt-get', [...apt, 'update']);
    run('apt-get', [...apt, 'download', ...packages], { cwd: downloads });
    for (const file of readdirSync(downloads).filter((each) => each.endsWith('.deb'))) {
      run('dpkg-deb', ['-x', join(downloads, file), dir]);
    }
    rmSync(downloads, { recursive: true });
  });
}

/** Takes packages by a program that each provides. As root it installs the missing ones; otherwise it names them. */
export function needSystemPackages(byProgram) {
  const missing = Object.entries(byProgram).filter(([program]) => !isInstalled(program));
  if (missing.length === 0) return;
  const install = ['install', '-y', '--no-install-recommends', ...new Set(missing.map(([, name]) => name))];
  if (process.getuid() !== 0 || !isInstalled('apt-get')) {
    fail(`Missing: ${missing.map(([program]) => program).join(', ')}.`, `sudo apt-get ${install.join(' ')}`);
  }
  run('apt-get', ['-qq', 'update']);
  run('apt-get', ['-qq', ...install], { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } });
}

export function needRust() {
  extendPath(join(homedir(), '.cargo/bin'));
  if (spawnSync('cargo', ['--version']).status === 0) return;
  if (!isInstalled('micromamba')) {
    fail('Rust is needed to build the runner.', "curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y");
  }
  // First, since a rustup without a toolchain also answers to `cargo`.
  process.env.PATH = [join(fetchConda('rust', ['rust>=1.95']), 'bin'), process.env.PATH].join(delimiter);
}
