import { expect, test } from '@jest/globals';
import { scratch } from '../harden/scratch';

// macOS runs path_helper from /etc/zprofile and /etc/profile, just before the user's own profile. This stand-in does
// what it does: the system's folders go first, and the rest follow. `brew shellenv` then puts its own before those.
const PROFILE = 'PATH=/usr/local/bin:/usr/bin:/bin:$PATH\nexport PATH=/opt/homebrew/bin:$PATH\n';

test('the shims are first after path_helper and brew shellenv', async () => {
  const world = scratch({ '.zprofile': PROFILE, '.bash_profile': PROFILE });
  await world.harden(['gh']);
  for (const shell of ['zsh -lc', 'zsh -lic', 'bash -lc']) {
    const [program, flags] = shell.split(' ');
    const folders = world.run(program, [flags, 'printenv PATH']).stdout.trim().split('\n').at(-1).split(':');
    expect([shell, ...folders.slice(0, 2)]).toEqual([shell, world.paths.bin, '/opt/homebrew/bin']);
  }
});
