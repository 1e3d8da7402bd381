import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { BuildError, root, run } from './project.mjs';

const workspace = join(root, 'rust-runner');
// A shell that has just installed Rust does not have it on PATH yet.
const env = { ...process.env, PATH: [process.env.PATH, join(homedir(), '.cargo', 'bin')].join(delimiter) };

function hostTriple() {
  const { stdout } = spawnSync('cargo', ['-vV'], { cwd: workspace, env, encoding: 'utf8' });
  const triple = /^host: (\S+)/m.exec(stdout ?? '')?.[1];
  if (triple) return triple;
  throw new BuildError(
    "CmdWarden's runner is written in Rust, and no working `cargo` was found. Install Rust, then build again:\n" +
      "  curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y",
  );
}

/** Each package has a target folder of its own, since a change of flags would rebuild everything in a shared one. */
async function cargoBuild(name, triple, flags) {
  const target = join(workspace, 'target', name);
  const args = ['build', '--quiet', '--release', '--locked', '-p', name, '--target', triple, '--target-dir', target];
  await run('cargo', args, { cwd: workspace, env: { ...env, RUSTFLAGS: flags } });
  return join(target, triple, 'release');
}

/** The binary that @napi-rs/keyring itself picks for this machine. */
function keyringAddon() {
  const require = createRequire(import.meta.url);
  require('@napi-rs/keyring');
  return Object.keys(require.cache).find((path) => /keyring[^/\\]*\.node$/.test(path));
}

export async function buildNative(out) {
  const triple = hostTriple();
  const runner = await cargoBuild('cw-runner', triple, '-C target-feature=+crt-static');
  const system = await cargoBuild('cw-system', triple, '');
  copyFileSync(join(runner, 'cw-runner'), join(out, 'cw-runner'));
  copyFileSync(join(system, 'libcw_system.so'), join(out, 'system.node'));
  copyFileSync(keyringAddon(), join(out, 'keyring.node'));
}
