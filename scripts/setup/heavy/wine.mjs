// Wine, Windows Node, and CmdWarden built for Windows, with MinGW's libraries in place of Microsoft's.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crossRust, WINDOWS } from '../cross/rust.mjs';
import { cached, fetchConda, needSystemPackages, root, run } from '../programs.mjs';

const MINGW = 'x86_64-w64-mingw32';
const sources = ['runtime.c', 'start.c', 'random.c'].map((name) => join(root, 'scripts/setup/cross', name));

needSystemPackages({ wine: 'wine', [`${MINGW}-gcc`]: 'gcc-mingw-w64-x86-64-win32' });
process.env.CONDA_SUBDIR = 'win-64';
fetchConda('windows-node', ['nodejs=20']);
delete process.env.CONDA_SUBDIR;

function makeLibraries(dir) {
  const tool = (name, ...args) => run(`${MINGW}-${name}`, args, { cwd: dir });
  const [runtime, start, random] = sources;
  mkdirSync(dir);
  const imports = `/usr/${MINGW}/lib`;
  for (const file of readdirSync(imports).filter((each) => /^lib.*\.a$/.test(each))) {
    symlinkSync(join(imports, file), join(dir, `${file.slice(3, -2)}.lib`));
  }
  symlinkSync('msvcrt.lib', join(dir, 'libcmt.lib'));
  tool('gcc', '-O1', '-c', runtime, start);
  tool('objcopy', '--redefine-sym', 'type_info_vtable=??_7type_info@@6B@', 'runtime.o');
  tool('ar', 'rcs', 'runtime.lib', 'runtime.o', 'start.o');
  writeFileSync(join(dir, 'unwind.def'), 'LIBRARY vcruntime140.dll\nEXPORTS\n__CxxFrameHandler3\n');
  tool('dlltool', '-d', 'unwind.def', '-l', 'unwind.lib');
  copyFileSync(execFileSync(`${MINGW}-gcc`, ['-print-libgcc-file-name']).toString().trim(), join(dir, 'gcc.lib'));
  tool('gcc', '-shared', random, '-ladvapi32', '-o', 'bcryptprimitives.dll');
}

const digest = createHash('sha256')
  .update(sources.map((file) => readFileSync(file)).join())
  .digest('hex');
const libraries = cached('windows-libraries', [`stand-ins ${digest.slice(0, 12)}`], makeLibraries);
const linked = ['runtime', 'unwind', 'gcc', 'mingwex'].map((name) => `-Clink-arg=${name}.lib`);
const setting = `CARGO_TARGET_${WINDOWS.toUpperCase().replaceAll('-', '_')}`;
run(process.execPath, ['scripts/build.mjs', '--target', WINDOWS], {
  env: {
    ...crossRust(),
    [`${setting}_LINKER`]: 'rust-lld',
    [`${setting}_RUSTFLAGS`]: [`-Lnative=${libraries}`, ...linked].join(' '),
  },
});
