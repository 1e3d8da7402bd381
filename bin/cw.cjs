#!/usr/bin/env -S node --
// Without the --, Node itself would take the --env-file of `cw inject`.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');
const here = `${process.platform}-${process.arch}`;
const build = [join(root, 'platforms', here), join(root, 'dist')].find((dir) => existsSync(join(dir, 'cli.cjs')));

function obstacle() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19))
    return `CmdWarden needs Node 20.19 or later, and ${process.execPath} is ${process.version}. Switch to a newer one.`;
  if (!build && existsSync(join(root, 'platforms')))
    return `This CmdWarden has no build for ${here}. Install the package for it.`;
  if (!build) return `CmdWarden is not built yet. Run \`npm run build\` in ${root}.`;
  const { platform = here } = JSON.parse(readFileSync(join(build, 'build.json'), 'utf8'));
  if (platform !== here) return `This CmdWarden was built for ${platform}. Install the package for ${here}.`;
}

const message = obstacle();
if (message) {
  console.error(message);
  process.exitCode = 1;
} else {
  require(join(build, 'cli.cjs'));
}
