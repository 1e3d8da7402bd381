import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';

import { PASSPHRASE, type World, worlds } from '../../rig';
import { checkout } from '../../rig/tools';
import { expectMainJob, npm, usePrefix } from './support';

const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const startWorld = worlds('all');
let world: World;
let release: string;
let tarball: string;

const hashOf = (file) => createHash('sha256').update(readFileSync(file)).digest('hex');
const releaseStep = (...args) => npm(['run', 'release', '--', ...args]);
const refusal = (text) => ({ status: 1, stderr: expect.stringContaining(text) });

/** A package that only says its version, or fails to. */
function tinyPackage(name, code = `console.log('${name}')`) {
  world.write(`${name}/package/bin/cw.cjs`, code);
  execFileSync('tar', ['-czf', `../${name}.tgz`, 'package'], { cwd: world.path(name) });
  return { file: world.path(`${name}.tgz`), hash: hashOf(world.path(`${name}.tgz`)) };
}

beforeAll(async () => {
  world = await startWorld();
  release = join(world.root, 'release');
  await releaseStep('package', '--out', release);
  await releaseStep('index', '--out', release);
  tarball = join(release, `cmdwarden-${version}-linux-${process.arch}.tgz`);
});

test('the checksums cover every file of a release', async () => {
  const checked = await world.system.ok('sha256sum --check SHA256SUMS', { cwd: release });
  expect(checked.split('\n')).toHaveLength(readdirSync(release).length - 1);
});

describe.each([
  {
    script: 'install.sh',
    start: () => ['sh'],
    flags: { hash: '--sha256', prefix: '--prefix', remove: '--remove' },
    command: 'bin/cw',
    folder: 'lib/cmdwarden',
    extra: [],
  },
  {
    script: 'install.ps1',
    start: () => [realpathSync(join(checkout, '.cache/tools/powershell/bin/pwsh')), '-NoProfile', '-File'],
    flags: { hash: '-Sha256', prefix: '-Prefix', remove: '-Remove' },
    command: 'bin/cw.cmd',
    folder: 'cmdwarden',
    extra: ['-NoPath'],
  },
])('$script', ({ script, start, flags, command, folder, extra }) => {
  const prefix = `Zoë's [${script}] $folder`;
  const install = (...args) =>
    world.terminal.sh([...start(), join(release, script), flags.prefix, world.path(prefix), ...extra, ...args]);
  const installedVersion = () => world.terminal.ok(['node', world.path(prefix, folder, 'bin/cw.cjs'), '--version']);

  test('installs a release by its SHA256SUMS', async () => {
    expect(await install(tarball)).toMatchObject({ status: 0, stderr: '' });
    expect(await installedVersion()).toContain(`cmdwarden/${version}`);
  });

  test('refuses a tarball that is changed, unlisted or broken, and keeps the earlier version', async () => {
    const { file } = tinyPackage('changed');
    const broken = tinyPackage('broken', 'process.exit(1)');
    expect(await install(file, flags.hash, hashOf(tarball))).toMatchObject(refusal('the checksum of changed.tgz'));
    world.write('SHA256SUMS', `${hashOf(file)}  unchanged.tgz\n`);
    expect(await install(file)).toMatchObject(refusal('does not list changed.tgz'));
    expect(await install(broken.file, flags.hash, broken.hash)).toMatchObject(refusal('does not run here'));
    expect(await installedVersion()).toContain(`cmdwarden/${version}`);
  });

  test('downloads over https, and takes nothing from an untrusted server or by plain http', async () => {
    const { file, hash } = tinyPackage('served');
    const site = await world.network.addHost(`${script.replace('.', '-')}.example.com`);
    const plain = await world.network.addHost('github.localhost');
    const bytes = () => (response) => response.end(readFileSync(file));
    const redirect = (origin) => () => ({ status: 302, headers: { location: `${origin}/stored` } });
    for (const host of [site, plain]) host.route({ path: '/stored' }, bytes);
    site.route({ path: '/v1/served.tgz' }, redirect(site.storageOrigin));
    site.route({ path: '/v1/SHA256SUMS' }, () => (response) => response.end(`${hash}  served.tgz\n`));
    site.route({ path: '/v1/plain.tgz' }, redirect(plain.origin));

    for (const url of [`${plain.origin}/stored`, `${site.origin}/v1/plain.tgz`, `${site.origin}/v1/missing.tgz`])
      expect(await install(url, flags.hash, hash)).toMatchObject(refusal(url));
    world.network.setCertificate(site, 'untrusted');
    expect(await install(`${site.origin}/v1/served.tgz`)).toMatchObject(refusal('served.tgz cannot be read'));
    expect(await installedVersion()).toContain(`cmdwarden/${version}`);
    world.network.setCertificate(site, 'good');
    expect(await install(`${site.origin}/v1/served.tgz`)).toMatchObject({ status: 0, stderr: '' });
    expect(await installedVersion()).toBe('served');
  });

  test('upgrades, by checksums as Windows saves them, and removes', async () => {
    const { file, hash } = tinyPackage('later');
    world.write('SHA256SUMS', `\uFEFF${hash.toUpperCase()} *later.tgz\r\n\r\n`);
    expect(await install(file)).toMatchObject({ status: 0, stderr: '' });
    expect(await installedVersion()).toBe('later');
    expect(await install(flags.remove)).toMatchObject({ status: 0, stderr: '' });
    expect(await world.system.ok(['find', world.path(prefix), '!', '-type', 'd'])).toBe('');
  });

  test("leaves another program's cw alone", async () => {
    const theirs = world.write(join(prefix, command), 'theirs');
    expect(await install(tarball)).toMatchObject(refusal('is another program'));
    expect(world.read(theirs)).toBe('theirs');
  });
});

test('install.sh, killed before any of its steps, leaves a version that runs', async () => {
  const [earlier, later] = ['earlier', 'later'].map((name) => tinyPackage(name));
  const install = ({ file, hash }, env = {}) =>
    world.terminal.sh(['sh', join(release, 'install.sh'), file, '--sha256', hash], { env });
  const fuse = 'n=$(($(cat ~/fuse) - 1)); echo $n > ~/fuse; [ $n != 0 ] || { kill -KILL $PPID; exit; }';
  for (const tool of ['mv', 'rm']) world.write(`fused/${tool}`, `#!/bin/sh\n${fuse}\nexec /bin/${tool} "$@"\n`, 0o755);
  const seen: string[] = [];
  for (let steps = 1, isKilled = true; isKilled; steps++) {
    expect(await install(earlier)).toMatchObject({ status: 0 });
    expect(readdirSync(world.path('.local/lib'))).toEqual(['cmdwarden']);
    world.write('fuse', `${steps}`);
    isKilled = (await install(later, { PATH: `${world.path('fused')}:${world.env.PATH}` })).status !== 0;
    seen.push(await world.terminal.ok('~/.local/bin/cw'));
  }
  expect(seen.join(' ')).toMatch(/^(earlier ){5}(later ?)+$/);
});

test("the workflow's own steps install a release and use it, and install.sh says how to move an older home", async () => {
  const runner = await startWorld();
  const { steps } = parse(readFileSync(join(checkout, '.github/workflows/ci.yml'), 'utf8')).jobs.platform;
  const [install, use] = steps.filter((step) => step.if === "runner.os != 'Windows'").map(({ run }) => run);
  const env = { RUNNER_TEMP: runner.home, GITHUB_PATH: runner.path('path') };
  const step = (script) => runner.terminal.ok(['bash', '-eo', 'pipefail', '-c', script], { cwd: world.root, env });
  const cw = join(runner.packageDir, 'bin/cw.cjs');
  usePrefix(runner, 'prefix');
  expect(await step(install)).toContain('Next: cw try');
  expect(await step(use)).toContain('git version');

  await step(`echo '${PASSPHRASE}' | ${cw} unlock --stdin; ${cw} harden git`);
  await runner.terminal.sh(/move them to this one: (.*)/.exec(await step(install))![1]);
  expect(await step(install)).not.toContain('another install');
});

test('the .deb installs into a root of its own, does the main job, and is purged', async () => {
  const machine = await startWorld();
  const root = machine.mkdir('root');
  machine.write('root/var/lib/dpkg/status', '');
  // That root has no libc of its own.
  const dpkg = ['dpkg', `--root=${root}`, '--log=/dev/null', '--force-not-root,depends,bad-path'];
  const deb = readdirSync(release).find((name) => name.endsWith('.deb'))!;
  copyFileSync(join(release, deb), machine.path(deb));
  await machine.system.ok([...dpkg, '--install', machine.path(deb)]);
  usePrefix(machine, 'root/usr');
  await expectMainJob(machine);
  await machine.system.ok([...dpkg, '--purge', 'cmdwarden']);
  expect(existsSync(join(root, 'usr'))).toBe(false);
  await machine.terminal.ok('git fetch && cw uninstall --yes');
});

test("each manifest gives each file's own address and checksum, and none is made for a file that is missing", async () => {
  const out = join(world.root, 'stand-ins');
  const repository = 'https://example.com/acme/cmdwarden';
  const index = () => releaseStep('index', '--out', out, '--repository', repository);
  mkdirSync(out);
  await expect(index()).rejects.toThrow('The manifests need');
  const asset = (ending) => {
    const name = `cmdwarden-${version}-${ending}`;
    writeFileSync(join(out, name), name);
    return [`${repository}/releases/download/v${version}/${name}`, hashOf(join(out, name))];
  };
  const brew = ['darwin-arm64', 'darwin-x64', 'linux-arm64', 'linux-x64'].map((platform) => asset(`${platform}.tgz`));
  const [scoop, winget] = ['.tgz', '-setup.exe'].map((end) =>
    ['x64', 'arm64'].map((cpu) => asset(`win32-${cpu}${end}`)),
  );
  await index();

  const read = (name) => readFileSync(join(out, name), 'utf8');
  expect([...read('cmdwarden.rb').matchAll(/url "(.*)"\s+sha256 "(.*)"/g)].map(([, ...pair]) => pair)).toEqual(brew);
  execFileSync('ruby', ['-wc', join(out, 'cmdwarden.rb')]);
  const { architecture } = JSON.parse(read('cmdwarden.json'));
  expect([architecture['64bit'], architecture.arm64].map(({ url, hash }) => [url, hash])).toEqual(scoop);
  const { Installers } = parse(read('CmdWarden.CmdWarden.installer.yaml'));
  expect(Installers.map((each) => [each.InstallerUrl, each.InstallerSha256.toLowerCase()])).toEqual(winget);
});
