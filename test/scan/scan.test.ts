import { beforeAll, expect, test } from '@jest/globals';
import { scanApart } from '../../agent/scan-apart';
import { secretFileAt } from '../../src/scan/known-files';
import type { Finding } from '../../src/scan/types';
import { type World, worlds } from '../rig';
import { fake, githubToken, privateKey } from './samples';

const startWorld = worlds('all');
let world: World;
const planted: string[] = [];
const secret = (value = fake(`secret ${planted.length}`, 32)): string => (planted.push(value), value);
const token = (): string => secret(githubToken(`token ${planted.length}`));

/** The file, its text, and the line, detector and fix of its one finding. */
const EXPOSED: [path: string, text: string, line: number, detector: string, fix: string][] = [
  [
    '.config/gh/hosts.yml',
    `github.com:\n    user: me\n    oauth_token: ${token()}\n`,
    3,
    'credential-file',
    'cw harden gh',
  ],
  ['.git-credentials', `https://me:${secret()}@git.test\n`, 1, 'credential-file', 'cw harden git'],
  [
    '.azure/msal_token_cache.json',
    `{"RefreshToken": {"a": {\n"secret": "${secret()}"}}}`,
    2,
    'credential-file',
    'cw harden az',
  ],
  ['.docker/config.json', `{"auths": {"r.test": {"auth": "${secret()}"}}}`, 1, 'credential-file', 'cw harden docker'],
  [
    '.aws/credentials',
    `[default]\r\naws_access_key_id = AKIA\r\nAWS_Secret_Access_Key = ${secret()}\r\n`,
    3,
    'credential-file',
    'cw harden aws',
  ],
  ['.aws/sso/cache/a.json', `{"accessToken": "${secret()}"}`, 1, 'credential-file', 'aws sso logout'],
  [
    '.kube/config',
    `users:\n- user:\n    tokenFile: /a\n    token: ${secret()}\n`,
    4,
    'credential-file',
    'cw harden kubectl',
  ],
  [
    '.npmrc',
    `//a.test/:_authToken=\${NPM_TOKEN}\n//b.test/:_authToken=${secret()}\n`,
    2,
    'credential-file',
    'cw harden npm',
  ],
  ['code/app/.env.local', `PORT=1\nSESSION_SECRET=${secret()}\n`, 2, 'env-file', 'cw env import code/app/.env.local'],
  ['code/app/.git/config', `[remote "o"]\n\turl = https://me:${secret()}@git.test/a\n`, 2, 'file', 'cw save PASSWORD'],
  ['.zshrc', `export EDITOR=vi\nexport MY_API_KEY="${secret()}"\n`, 2, 'shell-profile', 'cw env import .zshrc'],
  [
    '.config/fish/config.fish',
    `set -gx MY_TOKEN ${secret()}\n`,
    1,
    'shell-profile',
    'cw env import .config/fish/config.fish',
  ],
  [
    '.bash_history',
    `ls\ncurl -H "Authorization: Bearer ${secret()}" a.test\n`,
    2,
    'shell-history',
    'cw env import .bash_history',
  ],
  [
    '.claude/settings.json',
    `{"env": {"ANTHROPIC_AUTH_TOKEN": "${secret()}"}}`,
    1,
    'harness-config',
    'cw save ANTHROPIC_AUTH_TOKEN',
  ],
  [
    'code/app/.cursor/mcp.json',
    `{"mcpServers": {"a": {"command": "a", "env": {"K": "${token()}"}}}}`,
    1,
    'harness-config',
    'cw env import code/app/.cursor/mcp.json',
  ],
  [
    '.codex/config.toml',
    `[mcp_servers.a]\ncommand = "a"\nenv = { A_KEY = "${secret()}" }\n`,
    3,
    'harness-config',
    'cw env import .codex/config.toml',
  ],
  ['.ssh/old.pem', secret(privateKey()), 1, 'ssh-key', 'cw harden ssh'],
];

const scan = async (args: string, options = {}) => {
  const { status, stdout, stderr } = await world.terminal.sh(`cw scan ${args}`, { cwd: world.home, ...options });
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
};
const places = (findings: Finding[]) => findings.map(({ place }) => place);

beforeAll(async () => {
  world = await startWorld();
});

test('a clean home has no finding', async () => {
  world.write('code/app/.env.example', 'SESSION_SECRET=something\n');
  world.write('code/app/.env', 'PORT=1\nAPI_KEY=cw://API_KEY\n');
  world.write('code/app/node_modules/a/.env', `TOKEN=${token()}\n`);
  world.write('.aws/config', '[default]\nregion = eu-west-1\n');
  world.mkdir('.ssh');
  await world.terminal.ok([
    'ssh-keygen',
    '-q',
    '-t',
    'ed25519',
    '-a',
    '1',
    '-N',
    'a passphrase',
    '-f',
    world.path('.ssh/id_locked'),
  ]);
  expect(await scan('')).toMatchObject({ status: 0, stdout: expect.stringContaining('No secrets found'), stderr: '' });
});

test('each usual place gives a finding with its line and fix, and no format shows a value or changes a file', async () => {
  for (const [path, text] of EXPOSED) world.write(path, text);
  await world.terminal.ok(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', world.path('.ssh/id_open')]);
  const env = { DEPLOY_TOKEN: secret() };
  const before = world.snapshot([]);

  const [text, json, sarif] = [await scan('', { env }), await scan('--json', { env }), await scan('--sarif', { env })];

  const expected = [
    ...EXPOSED.map(([path, , line, detector, fix]) => [`~/${path}:${line}`, detector, fix]),
    ['~/.ssh/id_open:1', 'ssh-key', 'cw harden ssh'],
    ['$DEPLOY_TOKEN', 'environment', 'printenv DEPLOY_TOKEN | cw save DEPLOY_TOKEN && unset DEPLOY_TOKEN'],
  ];
  expect(
    json
      .json()
      .findings.map(({ place, detector, fix }: Finding) => [place, detector, fix])
      .sort(),
  ).toEqual(expected.sort());
  for (const [place, , fix] of expected) for (const part of [place, fix]) expect(text.stdout).toContain(part);
  const [run] = sarif.json().runs;
  expect(run.results).toHaveLength(expected.length);
  expect(
    run.results.find(({ ruleId }: { ruleId: string }) => ruleId === 'env-file').locations[0].physicalLocation,
  ).toEqual({
    artifactLocation: { uri: 'code/app/.env.local', uriBaseId: 'CWD' },
    region: { startLine: 2, startColumn: 16 },
  });
  for (const { status, stdout } of [text, json, sarif])
    expect([
      status,
      planted.filter((value) => stdout.includes(value.slice(-28, -20)) || stdout.includes(value.slice(0, 9))),
    ]).toEqual([1, []]);
  expect(world.snapshot([])).toEqual(before);
});

test('the check for hooks knows the files that hold a credential, also through a link', async () => {
  await world.terminal.ok(['ln', '-s', world.path('.aws/credentials'), world.path('code/notes')]);
  const kindOf = (path: string) => secretFileAt(world.path(path), { HOME: world.home })?.kind;
  for (const [path, , , detector] of EXPOSED.filter((row) => /^(credential|env)-file|ssh/.test(row[3])))
    expect(kindOf(path)).toBe(detector);
  expect(kindOf('code/notes')).toBe('credential-file');
  for (const path of [
    'code/app/.env',
    'code/app/.env.example',
    '.aws/config',
    '.ssh/id_locked',
    '.ssh/id_open.pub',
    'none/.env',
  ])
    expect(kindOf(path)).toBeUndefined();
});

test('a folder is read whole: large, UTF-16 and oddly named files, past pipes, loops and binaries', async () => {
  const line = `${'x'.repeat(63)}\n`;
  // The first two lie across the end of the first piece's share, and of the piece itself.
  const big = `${line.repeat(16_127)}${' '.repeat(50)}${token()}\n${line.repeat(255)}${' '.repeat(20)}${token()}\n${line.repeat(30_000)}${token()}`;
  world.write('tree/big.log', big);
  world.write('tree/wide.txt', Buffer.from(`\uFEFFone\r\n${token()}`, 'utf16le'));
  world.write('tree/a\x1b[2Jb', token());
  world.write('tree/image.png', `\0${token()}`);
  await world.terminal.ok('mkfifo pipe .env && ln -s . loop && ln -s nowhere dangling', { cwd: world.path('tree') });

  const expected = ['a\x1b[2Jb:1', 'big.log:16128', 'big.log:16384', 'big.log:46385', 'wide.txt:2'].map(
    (place) => `~/tree/${place}`,
  );
  expect(places((await scan('tree --json')).json().findings)).toEqual(expected);
  expect((await scan('tree')).stdout).not.toContain('\x1b');
  expect(places((await scan('--json', { cwd: world.path('tree') })).json().findings)).toEqual(
    expect.arrayContaining(expected),
  );
  expect(await scan('missing')).toMatchObject({ status: 2, stderr: expect.stringContaining('does not exist') });
});

test('the agent can have a scan run in a process of its own', async () => {
  const request = { paths: [world.path('.zshrc')], cwd: world.home, env: { HOME: world.home } };
  const dir = `${world.packageDir}/dist`;
  expect(places((await scanApart(request, { dir })).findings)).toEqual(['~/.zshrc:2']);
  await expect(scanApart({ ...request, paths: [world.path('none')] }, { dir })).rejects.toMatchObject({
    code: 'CW_USAGE',
  });
});

test('cw scan - passes clean text with no vault, and otherwise prints nothing until the vault has the values', async () => {
  const value = token();
  const input = `\uFEFFsee ${value}\r\nand ${value}, postgres://app:tr0ub4dor3@db/a\r\nDB_PASSWORD=correcthorse`;
  expect(await scan('-', { input: 'plain\r\ntext' })).toMatchObject({ status: 0, stdout: 'plain\r\ntext' });
  expect(await scan('-', { input })).toMatchObject({ status: 77, stdout: '' });
  await world.terminal.ok('cw unlock --stdin', { input: 'a long passphrase' });

  const output =
    '\uFEFFsee cw://GITHUB_TOKEN\r\nand cw://GITHUB_TOKEN, postgres://app:cw://PASSWORD@db/a\r\nDB_PASSWORD=cw://DB_PASSWORD';
  expect(await scan('-', { input })).toMatchObject({ status: 0, stdout: output });
  expect((await scan('- --json', { input: `${value} ${token()}` })).json().text).toBe(
    'cw://GITHUB_TOKEN cw://GITHUB_TOKEN_2',
  );
  expect((await scan('-', { input: output })).stdout).toBe(output);
  expect(await world.terminal.ok(`cw inject +GITHUB_TOKEN -- sh -c 'test $GITHUB_TOKEN = ${value} && echo same'`)).toBe(
    'same',
  );
});
