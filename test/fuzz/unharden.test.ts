import { chmodSync, mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { HOSTS, hostsWith, scratch, script } from '../harden/scratch';

const TOKENS = { gh: 'gho_0123456789abcdefghijklmnopqrstuvwxyzAB', git: 'stored-password-0123456789' };
const lines = (...choices) =>
  fc
    .array(fc.constantFrom(...choices, '', '# café'), { maxLength: 4 })
    .map((all) => all.map((line) => `${line}\n`).join(''));
const profile = lines('export A=1', 'alias ll="ls -l"', '  ', 'PATH="$HOME/bin:$PATH"');
const sections = lines('[user]\n\tname = Tester', '[credential]\n\thelper = store', '[alias]\n\tst = status');

/** A file as some editor or dotfile manager left it. */
const saved = (text, { bom = true } = {}) =>
  fc.record({
    text,
    crlf: fc.boolean(),
    bom: bom ? fc.boolean() : fc.constant(false),
    lastBreak: fc.boolean(),
    mode: fc.constantFrom(0o600, 0o644, 0o664),
    linked: fc.boolean(),
  });
const bytesOf = ({ text, crlf, bom, lastBreak }) =>
  (bom ? '\uFEFF' : '') + (lastBreak ? text : text.replace(/\n$/, '')).replaceAll('\n', crlf ? '\r\n' : '\n');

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
    const contents = Object.entries(files).map(([name, file]) => [name, bytesOf(file)]);
    // Hashing the real gh for its pin would be most of the time.
    const home = scratch(Object.fromEntries(contents), { env: { SHELL: shell }, gh: null });
    script(`${home.programs}/gh`, 'echo gh version 2.102.0');
    for (const [name, { mode, linked }] of Object.entries(files)) {
      chmodSync(home.at(name), mode);
      if (!linked) continue;
      const kept = home.at(`dotfiles/${name}`);
      mkdirSync(dirname(kept), { recursive: true });
      renameSync(home.at(name), kept);
      symlinkSync(kept, home.at(name));
    }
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
