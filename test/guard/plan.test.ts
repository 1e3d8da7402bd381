import { expect, test } from '@jest/globals';
import { hostsFor } from '../../src/guard/services';
import { seatbeltProfile } from '../../src/platform/confinement/seatbelt';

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

test('the Seatbelt profile puts the rule for a path after that of its folder, and quotes paths', () => {
  const profile = seatbeltProfile({
    hidden: ['/tmp/home/.ssh'],
    shown: ['/tmp/home/.ssh/config'],
    writable: ['/tmp/home/a"b', '/tmp'],
    frozen: ['/tmp/home'],
    sockets: [],
  });
  expect(profile.split('\n').filter((line) => line.includes('"/tmp'))).toEqual([
    '(allow file-read-data file-write* (subpath "/tmp"))',
    '(deny file-write* (subpath "/tmp/home"))',
    '(allow file-read-data file-write* (subpath "/tmp/home/a\\"b"))',
    '(deny file-read-data file-write* (subpath "/tmp/home/.ssh"))',
    '(allow file-read-data (subpath "/tmp/home/.ssh/config"))',
    '(deny file-write-unlink (literal "/tmp/home"))',
    '(deny file-write-unlink (literal "/tmp"))',
  ]);
});
