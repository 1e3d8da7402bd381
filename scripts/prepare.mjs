// npm's `prepare`: builds for `npm pack`, and for an install from a git URL or a folder.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { root, run } from './setup/programs.mjs';

const { npm_command: command, npm_config_global: isGlobal, npm_execpath: npm, INIT_CWD: from = root } = process.env;
// Fetching a checkout's packages needs no Rust, and `npm run build` comes next.
const onlyFetches = command === 'ci' || (command === 'install' && isGlobal !== 'true' && relative(root, from) === '');

if (!onlyFetches) {
  // npm hands `--global` down to the install that it runs in a clone, which therefore gets no packages.
  if (!existsSync(join(root, 'node_modules', 'esbuild'))) {
    const here = ['--global=false', '--location=project', '--dry-run=false', '--prefix', root];
    run(process.execPath, [npm, 'ci', ...here, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
  }
  run(process.execPath, ['scripts/build.mjs']);
}
