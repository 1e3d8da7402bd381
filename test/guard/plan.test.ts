import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { hostsFor } from '../../src/guard/services';
import { seatbeltProfile } from '../../src/platform/confinement/seatbelt';
import { ownSshSettings } from '../../src/platform/confinement/ssh-settings';

test.each([
  ['STRIPE_SECRET_KEY', {}, ['api.stripe.com']],
  ['STRIPE_WEBHOOK_SECRET', {}, []],
  ['GITHUB_APP_PRIVATE_KEY', {}, []],
  ['OPENAI_API_KEY', { OPENAI_BASE_URL: 'https://Gateway.example:8443/v1' }, ['gateway.example:8443']],
  ['OPENAI_API_KEY', { OPENAI_BASE_URL: 'not an address' }, []],
  ['GH_ENTERPRISE_TOKEN', { GH_HOST: 'ghe.example.com' }, ['ghe.example.com']],
  ['GH_ENTERPRISE_TOKEN', {}, []],
  ['ACME_TOKEN', { ACME_URL: 'https://acme.example' }, []],
])('%s with %j may go to %j', (variable, env, hosts) => expect(hostsFor(variable, env)).toEqual(hosts));

const NOTHING = { hidden: [], shown: [], writable: [], frozen: [], temporary: [], sockets: [] };

test('the Seatbelt profile puts the rule for a path after that of its folder', () => {
  const paths = {
    hidden: ['/tmp/home/.ssh'],
    shown: ['/tmp/home/.ssh/config'],
    writable: ['/tmp/home/a', '/tmp'],
    frozen: ['/tmp/home'],
  };
  expect(
    seatbeltProfile({ ...NOTHING, ...paths }, [])
      .split('\n')
      .filter((line) => line.includes('"/tmp')),
  ).toEqual([
    '(allow file-read-data file-write* file-link (subpath "/tmp"))',
    '(deny file-write* file-link (subpath "/tmp/home"))',
    '(allow file-read-data file-write* file-link (subpath "/tmp/home/a"))',
    '(deny file-read-data file-write* file-link (subpath "/tmp/home/.ssh"))',
    '(allow file-read-data (subpath "/tmp/home/.ssh/config"))',
    '(deny file-write-unlink (literal "/tmp/home"))',
    '(deny file-write-unlink (literal "/tmp"))',
  ]);
});

test('whatever a path holds, it stays one string of the Seatbelt profile', () => {
  const STRING = /"((?:[^"\\]|\\[^])*)"/g;
  const profileOf = (path) =>
    seatbeltProfile({ ...NOTHING, hidden: [path], shown: [path], writable: [path], frozen: [path], sockets: [path] }, [
      path,
    ]);
  const stringsOf = (path) =>
    Array.from(profileOf(path).matchAll(STRING), ([, text]) => text.replace(/\\([^])/g, '$1'));
  const name = fc.string({ unit: fc.constantFrom(...'"\\()#;|\n é$&a'), minLength: 1 });
  fc.assert(
    fc.property(name, (text) => {
      expect(profileOf(`/${text}`).replace(STRING, '""')).toBe(profileOf('/plain').replace(STRING, '""'));
      expect(stringsOf(`/${text}`)).toEqual(stringsOf('/plain').map((each) => (each === '/plain' ? `/${text}` : each)));
    }),
  );
});

test("each file that the system's ssh settings include, however deep, gets a copy that the user owns", () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cw-ssh-')));
  try {
    mkdirSync(join(folder, 'd'));
    const files = {
      settings: 'Include d/*.conf\n',
      'd/a.conf': `  include ${folder}/deep\n`,
      'd/b.off': '',
      deep: 'Port 2\n',
    };
    for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
    const [, first, over, , second, overDeep, ...rest] = ownSshSettings(join(folder, 'settings'), folder);
    expect([over, overDeep, rest]).toEqual([join(folder, 'd/a.conf'), join(folder, 'deep'), []]);
    expect([first, second].map((copy) => readFileSync(copy, 'utf8'))).toEqual([files['d/a.conf'], files.deep]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
