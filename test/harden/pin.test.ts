import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from '@jest/globals';
import { findRealTool, locateTool } from '../../src/harden/find-tool';
import { pinStamp, pinTool, userCanWrite } from '../../src/harden/pin';
import { installRuntime, syncLaunchFile } from '../../src/harden/runtime';
import { readLaunchFile } from '../../src/home/launch-file';
import { tools } from '../rig/tools';
import { scratch, script, standInBuild } from './scratch';

test('the real tool is never a shim of any home, however PATH names it', async () => {
  const [own, other] = [scratch(), scratch()];
  await own.harden(['gh']);
  await other.harden(['gh']);
  fs.symlinkSync(own.paths.bin, own.at('linked-folder'));
  fs.mkdirSync(own.at('links'));
  fs.symlinkSync(join(other.paths.bin, 'gh'), own.at('links/gh'));
  fs.mkdirSync(own.at('folders/gh'), { recursive: true });
  script(own.at('near/gh'), '');
  const decoys = [own.paths.bin, '', '.', relative('.', own.at('near')), other.paths.bin, `${own.paths.bin}/`];
  decoys.push(...['linked-folder', 'links', 'folders'].map(own.at));
  expect(findRealTool('gh', decoys.join(':'), own.paths)).toBeUndefined();
  expect(findRealTool('gh', [...decoys, own.programs].join(':'), own.paths)).toBe(join(own.programs, 'gh'));
});

test("a version manager's shim is resolved through the manager, or passed over", async () => {
  const { at, paths, env, programs } = scratch();
  const managed = script(at('installs/gh/2.1.0/gh'), '');
  script(at('asdf/gh'), 'exec asdf exec "gh" "$@"');
  script(at('mise-bin/mise'), `[ "$1 $2" = "which gh" ] && echo ${managed}`);
  fs.mkdirSync(at('mise/shims'), { recursive: true });
  fs.symlinkSync(at('mise-bin/mise'), at('mise/shims/gh'));
  const withFirst = (...folders) => ({ ...env, PATH: [...folders.map(at), programs].join(':') });
  expect(findRealTool('gh', withFirst('asdf', 'mise/shims').PATH, paths)).toBe(join(programs, 'gh'));
  expect(await locateTool('gh', withFirst('asdf'), paths)).toBe(join(programs, 'gh'));
  expect(await locateTool('gh', withFirst('mise/shims', 'mise-bin'), paths)).toBe(managed);
});

test('a pin holds the stable link, and its stamp changes with an upgrade', async () => {
  const { at } = scratch();
  const first = script(at('v1/gh'), 'echo "gh version 2.1.0 (2020-01-01)"');
  fs.symlinkSync(first, at('gh'));
  const pin = await pinTool(at('gh'), false);
  const sha256 = createHash('sha256').update(fs.readFileSync(first)).digest('hex');
  expect(pin).toEqual({ path: at('gh'), sha256, stamp: pinStamp(at('gh')), version: '2.1.0', keepLogin: false });
  fs.rmSync(at('gh'));
  expect(pinStamp(at('gh'))).toBeUndefined();
  fs.symlinkSync(script(at('v2/gh'), ''), at('gh'));
  expect(pinStamp(at('gh'))).not.toBe(pin.stamp);
  expect((await pinTool(tools.oldGh, false)).version).toMatch(/^2\.\d+\.\d+$/);
});

test("a system program is the user's to change only through their own link, unless they are root", () => {
  const { at } = scratch();
  fs.symlinkSync('/bin/sh', at('sh'));
  expect(userCanWrite(at('sh'))).toBe(true);
  expect(userCanWrite(fs.realpathSync('/bin/sh'))).toBe(process.getuid() === 0);
  expect(userCanWrite('/bin/sh')).toBe(process.getuid() === 0);
});

test('the runtime keeps the build before the current one, and mends a broken copy', () => {
  const { paths, root } = scratch();
  const builds = ['a', 'b', 'c'].map((id) => standInBuild(join(root, id), id));
  for (const build of [...builds, builds[2]]) installRuntime(paths, build);
  expect(fs.readdirSync(paths.runtime).sort()).toEqual(['b', 'c', 'current']);
  fs.truncateSync(join(paths.runtime, 'c/cw-runner'));
  expect(installRuntime(paths, builds[2])).toBe(join(paths.runtime, 'c'));
  expect(fs.readFileSync(join(paths.runtime, 'current/cw-runner'), 'utf8')).toContain('shim');
});

test("launch.json keeps the package's cw when harden runs from the home's copy", () => {
  const { paths, context } = scratch();
  const current = join(paths.runtime, 'current');
  installRuntime(paths, context.build);
  syncLaunchFile(paths, {}, context.build);
  installRuntime(paths, { dir: current, node: '/other/node' });
  syncLaunchFile(paths, { git: { path: '/usr/bin/git' } }, { dir: current, node: '/other/node' });
  expect(readLaunchFile(paths)).toMatchObject({
    node: '/other/node',
    cli: [join(context.build.dir, 'cli.cjs'), join(current, 'cli.cjs')],
    tools: { git: { path: '/usr/bin/git', localVerbs: expect.arrayContaining(['status']) } },
  });
});
