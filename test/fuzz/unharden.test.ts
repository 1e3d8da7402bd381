import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { HOSTS, hostsWith } from '../harden/scratch';
import { homeWith, lines, saved } from './saved-files';

const TOKENS = { gh: 'gho_0123456789abcdefghijklmnopqrstuvwxyzAB', git: 'stored-password-0123456789' };
const profile = lines('export A=1', 'alias ll="ls -l"', '  ', 'PATH="$HOME/bin:$PATH"');
const sections = lines('[user]\n\tname = Tester', '[credential]\n\thelper = store', '[alias]\n\tst = status');

const files = fc.record(
  {
    ...Object.fromEntries(
      ['.bashrc', '.bash_profile', '.profile', '.zshrc', '.zshenv', '.config/fish/config.fish'].map((name) => [
        name,
        saved(profile),
      ]),
    ),
    '.gitconfig': saved(sections),
    '.config/git/config': saved(sections),
    '.git-credentials': saved(
      lines().map((rest) => `https://me:${TOKENS.git}@example.com\n${rest}`),
      { bom: false },
    ),
    [HOSTS]: saved(lines().map((comments) => comments + hostsWith(TOKENS.gh))),
  },
  { requiredKeys: [] },
);
const homes = fc.record({
  files,
  shell: fc.constantFrom('/bin/bash', '/bin/zsh', '/usr/bin/fish', '/bin/sh'),
  steps: fc.array(fc.constantFrom(['gh'], ['git'], ['gh', 'git'], ['git', 'gh']), { minLength: 1, maxLength: 2 }),
  keepLogin: fc.nat(4).map((roll) => roll === 4),
  order: fc.constantFrom([['gh', 'git']], [['gh'], ['git']], [['git'], ['gh']]),
});

test('unharden undoes harden, byte for byte, in any home', async () => {
  const property = fc.asyncProperty(homes, async ({ files, shell, steps, keepLogin, order }) => {
    const home = homeWith(files, ['gh'], { SHELL: shell });
    const before = home.tree();

    for (const tools of steps) await home.harden(tools, keepLogin);
    expect(home.tree()).not.toEqual(before);
    if (!keepLogin && steps.flat().includes('gh')) expect(JSON.stringify(home.tree())).not.toContain(TOKENS.gh);
    home.reopenVault();
    for (const tools of order) await home.unharden(tools);

    expect(home.tree()).toEqual(before);
    expect(home.logins()).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
});
