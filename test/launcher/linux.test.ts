import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { waitFor } from '../../src/demo/wait';
import { attempt } from '../../src/diagnostics/error';
import { programOf } from '../../src/launcher/program';
import { image, status } from '../../src/platform/linux/processes';
import { proc } from './chains';

test('a process that was read before is read afresh after it runs another program, and after it ends', async () => {
  const child = spawn('/bin/sh', ['-c', 'echo; read line; exec cat -'], { cwd: '/usr', detached: true });
  await once(child.stdout, 'data');
  const before = status(child.pid);
  expect(before).toMatchObject({ name: 'sh', parent: process.pid, session: child.pid, hasTerminal: false });

  child.stdin.write('\n');
  await waitFor('the new program', () => status(child.pid).name === 'cat' && image(child.pid).argv.length === 2);
  expect(status(child.pid).imageId).not.toBe(before.imageId);
  expect(status(child.pid).start).toBe(before.start);
  expect(image(child.pid)).toMatchObject({ argv: ['cat', '-'], cwd: '/usr', privileged: process.getuid() === 0 });

  child.stdin.end();
  await once(child, 'exit');
  expect(status(child.pid)).toBeUndefined();
});

test('few descriptors stay open, however many processes are read', async () => {
  const children = Array.from({ length: 50 }, () => spawn('cat'));
  expect(children.map(({ pid }) => status(pid).parent)).toEqual(children.map(() => process.pid));
  const targets = readdirSync('/proc/self/fd').map((fd) => attempt(() => readlinkSync(`/proc/self/fd/${fd}`)));
  expect(targets.filter((target) => /^\/proc\/\d+\/stat/.test(target ?? ''))).toHaveLength(32);
  await Promise.all(children.map((child) => (child.stdin.end(), once(child, 'exit'))));
});

test("a remembered wrapper answers neither for another script of its interpreter, nor under a harness's name", () => {
  const of = (name, line, executable = '/usr/bin/perl') => programOf(name, proc(executable, line), (path) => path);
  expect(of('perl', 'perl /usr/bin/parallel').role).toBe('wrapper');
  expect(of('perl', 'perl /home/me/deploy')).toMatchObject({ key: 'script:/home/me/deploy', role: 'other' });
  expect(of('env', 'env', '/usr/bin/env').harness).toBeUndefined();
  expect(of('claude', 'env', '/usr/bin/env').harness.id).toBe('claude-code');
});
