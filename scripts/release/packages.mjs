import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BuildError, packageJson, root, run } from '../build/project.mjs';
import { hashOf } from './index.mjs';
import { DEBIAN_CPUS, fileNames, PUBLISHER, SYNOPSIS } from './names.mjs';

const { name, version, description, license, type, engines, bin } = packageJson;
const DETAILS = 'It asks you before a harness writes, and lends a credential to one run.';

/** What `npm pack` takes, with a package.json that has no scripts and that npm refuses on another platform. */
function stage(folder, dist, [os, cpu]) {
  for (const part of ['bin', 'LICENSE', 'README.md']) cpSync(join(root, part), join(folder, part), { recursive: true });
  cpSync(dist, join(folder, 'dist'), { recursive: true });
  const manifest = { name, version, description, license, type, engines, bin, os: [os], cpu: [cpu] };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

async function writeTarball(staged, work, file) {
  await run(process.execPath, [process.env.npm_execpath, 'pack', '--loglevel=error', staged], { cwd: work });
  copyFileSync(join(work, `${name}-${version}.tgz`), file);
}

/** The newest version that the addons' symbols name. */
function neededGlibc(dist) {
  const addons = readdirSync(dist).filter((file) => file.endsWith('.node'));
  const symbols = addons.flatMap((file) => [...readFileSync(join(dist, file), 'latin1').matchAll(/GLIBC_2\.(\d+)/g)]);
  return `2.${Math.max(...symbols.map(([, minor]) => Number(minor)))}`;
}

async function writeDeb(staged, work, cpu, file) {
  const tree = join(work, 'deb');
  cpSync(staged, join(tree, 'usr/lib', name), { recursive: true });
  for (const folder of ['DEBIAN', 'usr/bin', `usr/share/doc/${name}`])
    mkdirSync(join(tree, folder), { recursive: true });
  for (const [link, target] of Object.entries(bin))
    symlinkSync(`../lib/${name}/${target}`, join(tree, 'usr/bin', link));
  const others = `The licences of the software that it includes are in /usr/lib/${name}/dist/THIRD-PARTY-NOTICES.txt.\n`;
  const licence = readFileSync(join(staged, 'LICENSE'), 'utf8');
  writeFileSync(join(tree, `usr/share/doc/${name}/copyright`), `${licence}\n${others}`);
  const bytes = readdirSync(staged, { recursive: true }).reduce(
    (sum, each) => sum + statSync(join(staged, each)).size,
    0,
  );
  const control = {
    Package: name,
    Version: version.replace('-', '~'),
    Architecture: DEBIAN_CPUS[cpu],
    Maintainer: PUBLISHER,
    Section: 'devel',
    Priority: 'optional',
    'Installed-Size': Math.ceil(bytes / 1024),
    Depends: `libc6 (>= ${neededGlibc(join(staged, 'dist'))}), libgcc-s1`,
    // Not a dependency, since many have their Node from a version manager.
    Recommends: `nodejs (>= ${engines.node.replace('>=', '')}), bubblewrap`,
    // A Morse code tutor, which also has /usr/bin/cw.
    Conflicts: 'cw',
    Description: `${SYNOPSIS}\n ${DETAILS}`,
  };
  const lines = Object.entries(control).map(([field, value]) => `${field}: ${value}\n`);
  writeFileSync(join(tree, 'DEBIAN/control'), lines.join(''));
  await run('chmod', ['-R', 'u=rwX,go=rX', tree]);
  await run('dpkg-deb', ['--root-owner-group', '-Zgzip', '--build', tree, file]);
}

/** winget takes no archive of scripts, so Inno Setup wraps the tarball and install.ps1 in a program. */
function writeSetup(out, platform) {
  const tarball = fileNames.tarball(platform);
  const defines = { Version: version, Folder: out, Tarball: tarball, Sha256: hashOf(join(out, tarball)) };
  return run('iscc', [
    ...Object.entries(defines).map(([key, value]) => `/D${key}=${value}`),
    `/O${out}`,
    `/F${fileNames.setup(platform).replace(/\.exe$/, '')}`,
    join(root, 'installers', 'cmdwarden.iss'),
  ]);
}

export async function writePackages(dist, out) {
  if (!existsSync(join(dist, 'build.json'))) throw new BuildError(`${dist} holds no build. Run \`npm run build\`.`);
  const built = JSON.parse(readFileSync(join(dist, 'build.json'), 'utf8'));
  if (built.version !== version) throw new BuildError(`${dist} is version ${built.version}. Run \`npm run build\`.`);
  const { platform } = built;
  const [os, cpu] = platform.split('-');
  const work = mkdtempSync(join(tmpdir(), 'cw-release-'));
  try {
    const staged = join(work, 'package');
    stage(staged, dist, [os, cpu]);
    await writeTarball(staged, work, join(out, fileNames.tarball(platform)));
    copyFileSync(join(dist, 'sbom.cdx.json'), join(out, fileNames.sbom(platform)));
    // Each system's own package takes that system's tools.
    if (os !== process.platform) return;
    if (os === 'linux') await writeDeb(staged, work, cpu, join(out, fileNames.deb(cpu)));
    if (os === 'win32') await writeSetup(out, platform);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
