// The cases are model-labelled.
import { expect, test } from '@jest/globals';
import { findSecrets, kindOfSetting } from '../../src/scan/find-secrets';
import { LIBRARY_RULE_NAMES, LIBRARY_RULES } from '../../src/scan/token-library';
import { looksRandom, preview } from '../../src/scan/values';
import { fake, githubToken, HEX, TOKENS } from './samples';

const valuesIn = (text: string, eager = false) => findSecrets(text, { eager }).map(({ value }) => value);

test('every rule of the library is either used, and tried here, or left out on purpose', () => {
  expect(Object.keys(LIBRARY_RULES).sort()).toEqual([...LIBRARY_RULE_NAMES].sort());
  const tried = [...TOKENS.map(([what]) => what), 'AWS secret access key'];
  expect(tried).toEqual(expect.arrayContaining(Object.values(LIBRARY_RULES).flatMap((rule) => rule?.[0] ?? [])));
});

test.each(TOKENS)('finds a %s, and nothing around it', (what, value) => {
  for (const text of [value, `é "${value}", more`, `a\r\n${value}\r\n# secretlint-disable`])
    expect(findSecrets(text)).toMatchObject([{ what, value, start: text.indexOf(value) }]);
});

const key = fake('key', 40);
test.each([
  [`aws_secret_access_key = ${key}`, key],
  [`const apiKey = "${key}";`, key],
  [`  client_secret: ${key}`, key],
  [`{"auth_token":"${fake('hex', 32, HEX)}"}`, fake('hex', 32, HEX)],
  [`curl -H 'Authorization: Bearer ${key}' https://api.test`, key],
  [`deploy --token ${key} --now`, key],
  [`https://api.test/v1?api_key=${key}&page=2`, key],
  [`Endpoint=x;AccountKey=${key}==;Suffix=y`, `${key}==`],
  ['url = "postgres://app:tr0ub4dor3@db.internal:5432/app"', 'tr0ub4dor3'],
  ['redis://:p@ss-w0rd-9@cache:6379', 'p@ss-w0rd-9'],
  [`https://x:${githubToken('u')}@github.com/a/b`, githubToken('u')],
])('finds the secret in %s', (text, value) => expect(valuesIn(text)).toEqual([value]));

test.each([
  ['DB_PASSWORD=correcthorse psql', 'correcthorse'],
  ['mysql --password=correcthorse', 'correcthorse'],
  ['mysql -u root -pcorrecthorse app', 'correcthorse'],
  ['docker login -u me -p correcthorse', 'correcthorse'],
  [`aws configure set aws_secret_access_key ${key}`, key],
  ['curl -s -u me:correcthorse https://api.test', 'correcthorse'],
])('finds the secret in %s only in typed text', (text, value) => {
  expect([valuesIn(text, true), valuesIn(text)]).toEqual([[value], []]);
});

test.each([
  'const token = await getAccessTokenForUser(request);',
  'const apiKey = process.env.OPENAI_API_KEY;',
  'API_TOKEN = os.environ.get("API_TOKEN")',
  'password: "authentication.form.passwordLabel"',
  'tokenType: "Base64UrlEncodedSha256Token"',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'export GH_TOKEN=$(gh auth token)',
  'export GH_TOKEN=cw://GH_TOKEN',
  `GITHUB_TOKEN=ghp_${'x'.repeat(36)}`,
  'cw inject +API_KEY=OTHER_API_KEY -- npm test',
  'API_KEY=your-api-key-here',
  ['AKIA', 'IOSFODNN7EXAMPLE'].join(''),
  'postgres://user:password@localhost/db',
  'postgres://app:${DB_PASSWORD}@db/app',
  'https://john:doe123@example.com/',
  'http://localhost:3000/@scope/name',
  `"integrity": "sha512-${fake('i', 86)}=="`,
  `gpg --recv-keys ${fake('g', 40, HEX)}`,
  'const id_composite_key = "2.16.840.1.114027.80.4.1";',
  'HEX_PAT = "[0-9A-Fa-f]{1,4}"',
  `commit ${fake('c', 40, HEX)}`,
  `{ key: "${key}" }`,
  `publicKey: "${key}"`,
  `key_id = "${key}"`,
  'docker login --password-stdin registry.test',
])('raises no alarm for %s', (text) => expect(valuesIn(text, true)).toEqual([]));

test.each([
  ['DB_PASSWORD', 'hunter2'],
  ['JWT_SECRET', 'a phrase with spaces'],
  ['SECRET_KEY_BASE', 'abcdef'],
  ['apiKey', 'abcd1234'],
  ['SMTP_PASS', 'letmein!'],
  ['DATABASE_URL', 'postgres://user:password@localhost/db'],
  ['SENTRY_DSN', `https://${fake('s', 32, HEX)}@o1.ingest.test/2`],
  ['AWS_SECRET_ACCESS_KEY', `/${key}`],
  ['ANYTHING', githubToken('v')],
])('%s=%s is a secret setting', (name, value) => expect(kindOfSetting(name, value)).toBeDefined());

test.each([
  ['PORT', '3000'],
  ['DATABASE_URL', 'postgres://localhost/db'],
  ['AUTH_STRATEGY', 'jwt'],
  ['TOKEN_TTL', '3600'],
  ['MAX_TOKENS', '4096'],
  ['NEXTAUTH_URL', 'http://localhost:3000'],
  ['NEXT_PUBLIC_MAP_KEY', key],
  ['GOOGLE_APPLICATION_CREDENTIALS', '/home/me/service.json'],
  ['SSH_AUTH_SOCK', '/tmp/ssh-XXab12/agent.77'],
  ['PWD', '/home'],
  ['KEYBOARD', 'us'],
  ['USE_PASSWORD', 'false'],
  ['API_KEY', ''],
  ['API_KEY', 'op://work/api/key'],
])('%s=%s is no secret setting', (name, value) => expect(kindOfSetting(name, value)).toBeUndefined());

test.each([
  [32, HEX],
  [24, undefined],
  [32, 'abcdefghijklmnopqrstuvwxyz0123456789'],
])('nearly every key of %i characters from %s looks random', (length, alphabet) => {
  const keys = Array.from({ length: 1000 }, (_, seed) => fake(String(seed), length, alphabet));
  expect(keys.filter(looksRandom).length).toBeGreaterThan(970);
});

test('a preview shows at most the start of a long value, and nothing of a password', () => {
  expect([githubToken('p'), 'hunter2', 'correct horse battery', 'postgres://a:b@c'].map(preview)).toEqual([
    'ghp_********',
    '********',
    '********',
    'postgres://********',
  ]);
});
