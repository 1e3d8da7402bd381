import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { filesRead } from '../../src/hook/reads';
import { stepsOf } from '../../src/hook/shell-line';

const home = mkdtempSync(join(tmpdir(), 'cw-searches-'));
const [ENV, LOGIN] = ['app/api/.env', '.config/gh/hosts.yml'].map((path) => join(home, path));
for (const [path, text] of [
  [ENV, 'STRIPE_KEY=sk_live_fake\n'],
  [LOGIN, 'github.com:\n    oauth_token: gho_fake\n'],
]) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
afterAll(() => rmSync(home, { recursive: true }));

const shown = (line: string) =>
  stepsOf(line, join(home, 'app'), { HOME: home })
    .flatMap(filesRead)
    .filter((path) => path === ENV || path === LOGIN);

test.each([
  ['cat api/{.env,README.md}', [ENV]],
  ['cat ~/.config/{gh,glab}/{hosts,config}.yml', [LOGIN]],
  ['grep -rn STRIPE .', [ENV]],
  ['grep -ri "secret\\|key"', [ENV]],
  ['grep -R -e nothing -e "sk_[a-z]*_" api', [ENV]],
  ['grep -r . ~/.config', [LOGIN]],
  ['rg --hidden oauth_token ~', [LOGIN]],
  ['grep -rn TODO .', []],
  ['grep -rl STRIPE .', []],
  ['grep -r STRIPE --include=*.ts .', []],
  ['grep -r STRIPE src', []],
  ['rg STRIPE', []],
])('%s shows a line of %j', (line, files) => expect(shown(line)).toEqual(files));

test('braces that multiply are cut short', () => {
  expect(stepsOf(`cat ${'{a,b}'.repeat(60)}`, home, {}).flatMap(filesRead).length).toBeLessThan(500);
});
