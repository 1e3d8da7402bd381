// git for Windows, compiled from Debian's source against conda-forge's libcurl, which uses Schannel, and MSYS2's bash.
// Neither registry has a build that speaks HTTP.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { cached, fetchConda, needSystemPackages, run } from '../programs.mjs';

const MINGW = 'x86_64-w64-mingw32';
const PROGRAMS = ['git.exe', 'git-remote-http.exe', 'git-http-backend.exe'];
const LIBRARIES = /^(libcurl|zlib|libssh2|libcrypto-.*|psl-\d+|icu(uc|dt)\d+)\.dll$/;
const WITHOUT = ['NO_OPENSSL=1', 'NO_ICONV=1', 'NO_GETTEXT=1', 'NO_EXPAT=1', 'USE_LIBPCRE=', 'USE_NED_ALLOCATOR='];

needSystemPackages({ make: 'make', xz: 'xz-utils', [`${MINGW}-gcc`]: 'gcc-mingw-w64-x86-64-win32' });
process.env.CONDA_SUBDIR = 'win-64';
const library = join(fetchConda('windows-git-parts', ['libcurl', 'zlib', 'm2-bash']), 'Library');
delete process.env.CONDA_SUBDIR;

/** With lists of its own, made from the system's, so it needs no root. */
function unpackSource(work) {
  for (const folder of ['lists/partial', 'parts', 'git']) mkdirSync(join(work, folder), { recursive: true });
  const lists = readdirSync('/etc/apt/sources.list.d').map((name) => join('/etc/apt/sources.list.d', name));
  for (const file of ['/etc/apt/sources.list', ...lists].filter((each) => existsSync(each))) {
    const text = readFileSync(file, 'utf8');
    if (/\/(debian|ubuntu)\b|apt-mirrors/.test(text))
      writeFileSync(
        join(work, 'parts', basename(file)),
        text.replace(/^(Types: )?deb\b(?!-).*?(?= |$)/gm, '$1deb-src'),
      );
  }
  const folders = { 'State::Lists': 'lists', Cache: '.', 'Etc::SourceParts': 'parts', 'Etc::SourceList': 'none' };
  const settings = Object.entries(folders).flatMap(([name, folder]) => ['-o', `Dir::${name}=${join(work, folder)}`]);
  for (const action of [['update'], ['source', '--download-only', 'git']])
    run('apt-get', ['-qq', '-o', 'APT::Sandbox::User=root', ...settings, ...action], { cwd: work });
  const archive = readdirSync(work).find((name) => name.endsWith('.orig.tar.xz'));
  run('tar', ['-xf', archive, '-C', 'git', '--strip-components=1'], { cwd: work });
  return join(work, 'git');
}

cached('windows-git', ['git for Windows'], (dir) => {
  const [work, programs] = [join(dir, 'work'), join(dir, 'libexec/git-core')];
  const source = unpackSource(work);
  // Its source spells these as only Windows finds them.
  for (const name of ['NTSecAPI.h', 'Psapi.h', 'tlHelp32.h'])
    writeFileSync(join(work, name), `#include <${name.toLowerCase()}>\n`);
  copyFileSync(join(library, 'bin/zlib.dll'), join(work, 'libz.dll'));
  const system = ['uname_S=MINGW', 'uname_R=3.0', 'MSYSTEM=MINGW64', 'COMPUTE_HEADER_DEPENDENCIES=no'];
  const tools = [`CC=${MINGW}-gcc`, `AR=${MINGW}-ar`, `RC=${MINGW}-windres -O coff`, 'CURL_CONFIG=true'];
  const flags = [`CFLAGS=-O0 -w -I.. -I${library}/include`, `LDFLAGS=-L.. -L${library}/bin`, 'CURL_LDFLAGS=-lcurl'];
  run('make', ['-s', `-j${availableParallelism()}`, ...system, ...tools, ...flags, ...WITHOUT, ...PROGRAMS], {
    cwd: source,
  });

  for (const folder of [programs, join(dir, 'etc'), join(dir, 'tmp')]) mkdirSync(folder, { recursive: true });
  const files = [
    ...PROGRAMS.map((name) => join(source, name)),
    ...readdirSync(join(library, 'bin')).flatMap((name) => (LIBRARIES.test(name) ? join(library, 'bin', name) : [])),
    ...['bash.exe', 'sh.exe', 'msys-2.0.dll'].map((name) => join(library, 'usr/bin', name)),
    execFileSync(`${MINGW}-gcc`, ['-print-file-name=libssp-0.dll']).toString().trim(),
  ];
  for (const file of files) copyFileSync(file, join(programs, basename(file)));
  copyFileSync(join(source, 'git-remote-http.exe'), join(programs, 'git-remote-https.exe'));
  copyFileSync(join(library, 'etc/fstab'), join(dir, 'etc/fstab'));
  rmSync(work, { recursive: true });
});
