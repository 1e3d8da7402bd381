// The tasks of package.json. Each does its own set-up, so it works in a fresh clone.
import { spawnSync } from 'node:child_process';
import { constants } from 'node:os';
import { join } from 'node:path';
import { crossRust, MACOS, WINDOWS } from './setup/cross/rust.mjs';
import { fetchConda, root, run } from './setup/programs.mjs';
import { build, fetchHeavyTools, fetchTestTools } from './setup/steps.mjs';

const JEST = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning', 'node_modules/jest/bin/jest.js'];
const [task, ...args] = process.argv.slice(2);

function node(...words) {
  // Ctrl-C reaches the child too, which has to clean up before the prompt returns.
  process.on('SIGINT', () => undefined);
  const { status, signal } = spawnSync(process.execPath, [...words, ...args], { cwd: root, stdio: 'inherit' });
  process.exitCode = status ?? 128 + constants.signals[signal];
}

function setup() {
  fetchTestTools();
  build();
}

const TASKS = {
  setup,
  start() {
    build();
    node('bin/cw.cjs', 'try');
  },
  test() {
    setup();
    node(...JEST);
  },
  async 'test:full'() {
    setup();
    await fetchHeavyTools();
    node(...JEST, '--config=jest.config.full.js');
  },
  'test:only'() {
    node(...JEST);
  },
  lint() {
    build();
    const workspace = ['--manifest-path', 'rust-runner/Cargo.toml'];
    run('npx', ['eslint', '--max-warnings=0', '.']);
    run('npx', ['prettier', '--check', '.']);
    const linters = join(fetchConda('linters', ['actionlint', 'shellcheck']), 'bin');
    run(join(linters, 'actionlint'), ['-shellcheck', join(linters, 'shellcheck')]);
    run(join(linters, 'shellcheck'), ['installers/install.sh']);
    run('cargo', ['fmt', ...workspace, '--all', '--check']);
    const clippy = ['clippy', ...workspace, '--quiet', '--locked', '--workspace', '--all-targets'];
    run('cargo', [...clippy, '--', '-D', 'warnings']);
    for (const target of [WINDOWS, MACOS])
      run('cargo', [...clippy, '--target', target, '--', '-D', 'warnings'], { env: crossRust() });
    run('npx', ['tsc']);
    run('npx', ['tsc', '-p', 'src/console/page']);
  },
};

await TASKS[task]();
