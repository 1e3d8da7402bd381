// Fetches one peer into .cache/tools/NAME. It is a process of its own because a failed fetch ends the process.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fetchConda, run, toolsDir } from '../scripts/setup/programs.mjs';

const [name, source, ...packages] = process.argv.slice(2);
const prefix = join(toolsDir, name);
if (source === 'conda') fetchConda(name, packages);
else if (!existsSync(join(prefix, 'bin', name))) {
  run('npm', ['install', '--global', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', ...packages]);
}
