import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { put, scratch, script } from './scratch';

const SHELLS = ['bash -lc', 'bash -ic', 'bash -lic', 'zsh -c', 'zsh -lc', 'zsh -ic', 'fish -c', 'fish -lc', 'fish -ic'];

function pathIn(world, shell, env = {}) {
  const [program, flags] = shell.split(' ');
  return world.run(program, [flags, 'printenv PATH'], { env }).stdout.trim().split('\n').at(-1).split(':');
}

test.each(['cw', `it's a "$HOME" \\ [é]*`])(
  'the shims of the home %s are first, once, in every shell',
  async (name) => {
    const early = 'export PATH=/opt/early:$PATH\n';
    const files = { '.profile': early, '.bashrc': early, '.zshrc': early };
    const world = scratch({ ...files, '.config/fish/config.fish': 'set -gx PATH /opt/early $PATH\n' }, { name });
    await world.harden(['gh']);
    const { bin } = world.paths;
    for (const shell of SHELLS) {
      const folders = pathIn(world, shell, { PATH: `/usr/bin:${bin}:${bin}:/bin:${bin}` });
      expect([shell, folders[0], folders.lastIndexOf(bin), folders.includes('')]).toEqual([shell, bin, 0, false]);
    }
    expect(world.run('sh', ['-lc', 'gh']).stdout).toBe('shim gh\n');
  },
);

test('the login file is the one that bash reads, and none is made that hides .profile', async () => {
  const plain = scratch({ '.profile': '' });
  await plain.harden(['gh']);
  expect(fs.existsSync(plain.at('.bash_profile'))).toBe(false);
  const own = scratch({ '.bash_login': '' });
  await own.harden(['gh']);
  expect(fs.existsSync(own.at('.profile'))).toBe(false);
  expect(pathIn(own, 'bash -lc')[0]).toBe(own.paths.bin);
});

test('a ZDOTDIR that only .zshenv knows is followed', async () => {
  const world = scratch({ '.zshenv': 'ZDOTDIR=~/z\n', 'z/.zshrc': 'PATH=/usr/bin:$PATH\n' });
  await world.harden(['gh']);
  expect(pathIn(world, 'zsh -ic')[0]).toBe(world.paths.bin);
  expect(fs.existsSync(world.at('.zshrc'))).toBe(false);
});

test('links, modes and odd bytes come back, and what harden made is gone', async () => {
  const world = scratch({ '.zshrc': '' });
  put(world.at('dotfiles/bashrc'), Buffer.from('# caf\xe9 \xff\r\nalias l=ls', 'latin1'), 0o664);
  fs.symlinkSync('dotfiles/bashrc', world.at('.bashrc'));
  fs.symlinkSync('dotfiles/bashrc', world.at('.bash_profile'));
  fs.symlinkSync('dotfiles/not-yet', world.at('.zshenv'));
  const before = world.tree();
  await world.harden(['gh', 'git']);
  const hardened = world.tree();
  expect(hardened['.bashrc']).toBe(before['.bashrc']);
  expect(hardened['.zshenv']).toBe(before['.zshenv']);
  expect(hardened['dotfiles/bashrc']).toMatch(/^100664 # caf\xe9 \xff\r\nalias l=ls\n# >>> /);
  expect((await world.harden(['gh', 'git'])).changes).toEqual([]);
  expect(world.tree()).toEqual(hardened);
  await world.unharden(['gh', 'git']);
  expect(world.tree()).toEqual(before);
  expect((await world.unharden(['gh', 'git'])).changes).toEqual([]);
  expect(fs.existsSync(world.paths.bin)).toBe(false);
});

test("the user's later edits stay, and hardening again moves the block after them", async () => {
  const world = scratch({ '.bashrc': 'one=1' });
  await world.harden(['gh']);
  for (const file of ['.bashrc', '.zshrc']) fs.appendFileSync(world.at(file), 'PATH=/usr/bin:$PATH\n');
  await world.harden(['gh']);
  expect(pathIn(world, 'bash -ic')[0]).toBe(world.paths.bin);
  fs.appendFileSync(world.at('.bashrc'), 'two=2\n');
  await world.unharden(['gh']);
  expect(world.read('.bashrc')).toBe('one=1\nPATH=/usr/bin:$PATH\ntwo=2\n');
  expect(world.read('.zshrc')).toBe('PATH=/usr/bin:$PATH\n');
});

test.each([
  ['CRLF line breaks', (text) => text.replaceAll('\n', '\r\n'), 'one=1\r\ntwo=2\r\n'],
  ['a lost end marker', (text) => text.replace(/# <<<.*\n/, ''), 'one=1\ntwo=2\n'],
])('a block with %s is removed, and nothing else', async (_, edit, expected) => {
  const world = scratch({ '.bashrc': 'one=1\n' });
  await world.harden(['gh']);
  put(world.at('.bashrc'), edit(`${world.read('.bashrc')}two=2\n`));
  await world.unharden(['gh']);
  expect(world.read('.bashrc')).toBe(expected);
});

test('a read-only start-up file is left alone, and the line in the warning works', async () => {
  const world = scratch();
  put(world.at('.bashrc'), '# managed\n', 0o444);
  const { warnings } = await world.harden(['gh']);
  expect(world.read('.bashrc')).toBe('# managed\n');
  const line = /^~\/\.bashrc is read-only.*?line: (.*)/m.exec(warnings.join('\n'))[1];
  expect(world.run('bash', ['-c', `${line}; gh`]).stdout).toBe('shim gh\n');
});

test('shells stay quiet after the home was deleted', async () => {
  const world = scratch();
  await world.harden(['gh']);
  fs.rmSync(world.paths.root, { recursive: true });
  for (const shell of ['bash', 'zsh', 'fish']) expect(world.run(shell, ['-lc', 'true'])).toMatchObject({ stderr: '' });
});

test('completion runs cw on the first Tab, not when a shell starts', async () => {
  const world = scratch({ '.zshrc': 'autoload -U compinit; compinit -uD\n' });
  const fish = 'complete -c cw -f -a doctor';
  script(
    join(world.context.build.dir, 'cw-runner'),
    `echo "$*" >>~/calls; [ $2 = fish ] && echo '${fish}' || echo 'complete -W doctor cw'`,
  );
  await world.harden(['gh']);
  for (const shell of SHELLS) pathIn(world, shell);
  expect(fs.existsSync(world.at('calls'))).toBe(false);
  expect(world.run('bash', ['-ic', '_cw_load_completion; complete -p cw']).stdout).toBe("complete -W 'doctor' cw\n");
  expect(world.run('zsh', ['-ic', 'print $_comps[cw]']).stdout).toBe('_cw_load_completion\n');
  expect(world.run('fish', ['-c', 'complete -C "cw d"']).stdout).toBe('doctor\n');
});
