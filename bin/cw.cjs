#!/usr/bin/env -S node --
// Without the --, Node itself would take the --env-file of `cw inject`.
const { existsSync } = require('node:fs');
const { join } = require('node:path');

const cli = join(__dirname, '..', 'dist', 'cli.cjs');
if (existsSync(cli)) {
  require(cli);
} else {
  console.error(`CmdWarden is not built yet. Run \`npm run build\` in ${join(__dirname, '..')}.`);
  process.exitCode = 1;
}
