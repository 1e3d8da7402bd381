import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { BuildError, root, run } from './project.mjs';

export const workspace = join(root, 'rust-runner');
// A shell that has just installed Rust does not have it on PATH yet.
export const env = { ...process.env, PATH: [process.env.PATH, join(homedir(), '.cargo', 'bin')].join(delimiter) };
const STATIC = '-C target-feature=+crt-static';

/** By a part of Rust's name for the target: what cargo calls each file, and the flags that it is built with. */
const SYSTEMS = {
  linux: { runner: ['cw-runner', STATIC], addon: ['libcw_system.so', ''], usesKeyringAddon: true },
  windows: { runner: ['cw-runner.exe', STATIC], addon: ['cw_system.dll', STATIC] },
  darwin: { runner: ['cw-runner', ''], addon: ['libcw_system.dylib', ''] },
};

export function hostTriple() {
  const { stdout } = spawnSync('cargo', ['-vV'], { cwd: workspace, env, encoding: 'utf8' });
  const triple = /^host: (\S+)/m.exec(stdout ?? '')?.[1];
  if (triple) return triple;
  throw new BuildError(
    "CmdWarden's runner is written in Rust, and no working `cargo` was found. Install Rust, then build again:\n" +
      "  curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y",
  );
}

/** Node's name for a target, such as `linux-x64`. */
export function platformOf(triple) {
  const system = triple.includes('windows') ? 'win32' : triple.includes('darwin') ? 'darwin' : 'linux';
  return `${system}-${triple.startsWith('aarch64') ? 'arm64' : 'x64'}`;
}

/** Each package has a target folder of its own, since a change of flags would rebuild everything in a shared one. */
async function cargoBuild(name, triple, [file, flags]) {
  const target = join(workspace, 'target', name);
  const args = ['build', '--quiet', '--release', '--locked', '-p', name, '--target', triple, '--target-dir', target];
  // RUSTFLAGS would hide the flags that a cross toolchain gives for its target.
  const toolchains = env[`CARGO_TARGET_${triple.toUpperCase().replaceAll('-', '_')}_RUSTFLAGS`] ?? '';
  await run('cargo', args, { cwd: workspace, env: { ...env, RUSTFLAGS: `${flags} ${toolchains}` } });
  return join(target, triple, 'release', file);
}

/** The binary that @napi-rs/keyring itself picks for this machine, or its package for another. */
function keyringAddon(triple) {
  const require = createRequire(import.meta.url);
  if (triple === hostTriple()) {
    require('@napi-rs/keyring');
    return Object.keys(require.cache).find((path) => /keyring[^/\\]*\.node$/.test(path));
  }
  const cpu = triple.startsWith('aarch64') ? 'arm64' : 'x64';
  return require.resolve(`@napi-rs/keyring-linux-${cpu}-${triple.split('-').at(-1)}`);
}

/** These files are all that differs between the builds for two systems. */
export async function buildNative(out, triple = hostTriple()) {
  const system = Object.entries(SYSTEMS).find(([name]) => triple.includes(name))?.[1];
  if (!system) throw new BuildError(`CmdWarden does not run on ${triple}.`);
  copyFileSync(await cargoBuild('cw-runner', triple, system.runner), join(out, system.runner[0]));
  copyFileSync(await cargoBuild('cw-system', triple, system.addon), join(out, 'system.node'));
  if (system.usesKeyringAddon) copyFileSync(keyringAddon(triple), join(out, 'keyring.node'));
}
