// The tour and real git, and the logins of aws, kubectl and docker with stand-ins for those.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { worlds } from '../../rig';
import { BIN, HOME, Machine, NODE, PACKAGE_CW, type WindowsLauncher } from './machine';
import { GIT_FOLDER, installRealGit } from './programs';

jest.setTimeout(240_000);

const CW = `${BIN}\\cw.exe`;
const env = { PATH: `${BIN};C:\\tools;${GIT_FOLDER};C:\\node;C:\\windows\\system32` };

const startWorld = worlds('all');
let machine: Machine;
let terminal: WindowsLauncher;
let harness: WindowsLauncher;

beforeAll(async () => {
  machine = await Machine.start(await startWorld());
  installRealGit(machine);
  terminal = machine.terminal.nest('C:\\launchers\\shell.cjs', { env });
  harness = terminal.nest('C:\\npm\\node_modules\\@anthropic-ai\\claude-code\\cli.js');
});

test('the tour plays to its end with real git, and leaves nothing in the registry, the profile or the temporary folder', async () => {
  const TEMP = `${HOME}\\Temp`;
  machine.world.mkdir(machine.path(TEMP));
  const state = async () => ({
    registry: await Promise.all(
      ['HKCU\\Environment', 'HKCU\\Software\\Microsoft\\Command Processor'].map((key) =>
        terminal.run(['reg.exe', 'query', key]),
      ),
    ),
    files: [HOME, 'C:\\users'].map((folder) => readdirSync(machine.path(folder), { recursive: true })),
  });
  const before = await state();
  // Wine's cmd makes a pipe in TMP, and fails if that has a space.
  const outcome = terminal.start([...PACKAGE_CW, 'try'], { env: { TEMP, TMP: 'C:\\windows\\temp' } });
  // Under Wine it can outlast one wait.
  const { status, stdout, stderr } = await outcome().catch(outcome).catch(outcome);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toContain('Approved. The server has 1 new branch.');
  expect(await state()).toEqual(before);
});

test("git's Schannel takes the broker's certificate, and pushes with a token that only the vault holds", async () => {
  const { github } = machine.world;
  const config = `[http]\n\tsslBackend = schannel\n[credential]\n\thelper = store\n[user]\n\tname = Z\n\temail = z@example.com\n`;
  machine.write(`${HOME}\\.gitconfig`, config);
  machine.write(`${HOME}\\.git-credentials`, `https://tester:${github.token}@github.com\n`);
  await terminal.ok([...PACKAGE_CW, 'harden', 'git']);
  await terminal.ok([CW, 'policy', 'enroll', '--kind', 'ai-harness', '--key', 'harness:claude-code']);
  // Wine 8 refuses the settings that curl gives Windows 8 and later for a file of CAs.
  await terminal.ok([
    'reg.exe',
    'add',
    'HKCU\\Software\\Wine\\AppDefaults\\git-remote-https.exe',
    '/v',
    'Version',
    '/d',
    'win7',
  ]);
  const git = `${BIN}\\git.exe`;
  await harness.ok([git, 'clone', github.cloneUrl('acme/widgets')]);
  await terminal.ok([git, '-C', 'widgets', 'push', 'origin', 'main:copy']);
  expect(github.repository('acme/widgets').refs()).toHaveProperty(['refs/heads/copy']);
  expect(github.requests.at(-1)?.credential).toBe(github.token);
});

/** An HTTPS host behind the world's proxy, which keeps the Authorization header of each request. */
function serve(host: string) {
  const { network } = machine.world;
  const received: (string | undefined)[] = [];
  const server = createServer(network.authority.issue([host]), (request, response) => {
    received.push(request.headers.authorization);
    response.end('answered');
  });
  network.map(`${host}:443`, server);
  return received;
}

test('aws, kubectl and docker get their logins from the vault, and unharden puts them back', async () => {
  const [keyId, secret, token, password] = [
    'AKIAFAKEFORWINDOWS01',
    'fake-aws-secret',
    'fake-kube-token',
    'fake-password',
  ];
  const ca = readFileSync(machine.world.caFile).toString('base64');
  const stores = {
    '.aws\\credentials': `[default]\r\naws_access_key_id = ${keyId}\r\naws_secret_access_key = ${secret}\r\n`,
    '.docker\\config.json': JSON.stringify({ auths: { 'registry.example.com': { auth: btoa(`me:${password}`) } } }),
    '.kube\\config': JSON.stringify({
      'current-context': 'dev',
      contexts: [{ name: 'dev', context: { cluster: 'dev', user: 'me' } }],
      clusters: [{ name: 'dev', cluster: { server: 'https://kube.example.com', 'certificate-authority-data': ca } }],
      users: [{ name: 'me', user: { exec: { command: 'sign-in' } } }],
    }),
  };
  const contents = () => Object.keys(stores).map((file) => machine.read(`${HOME}\\${file}`));
  for (const [file, text] of Object.entries(stores)) machine.write(`${HOME}\\${file}`, text);
  const client = readFileSync(join(import.meta.dirname, 'clients.cjs'));
  for (const tool of ['aws', 'kubectl']) {
    machine.write(`C:\\tools\\${tool}.js`, client);
    machine.write(`C:\\tools\\${tool}.cmd`, `@${NODE} C:\\tools\\${tool}.js %*\r\n`);
  }
  machine.write('C:\\tools\\sign-in.cmd', `@echo {"status":{"token":"${token}"}}\r\n`);
  machine.write(`${HOME}\\pull.js`, client);
  copyFileSync(machine.path(NODE), machine.path('C:\\tools\\docker.exe'));
  const [toAws, toCluster] = [serve('s3.amazonaws.com'), serve('kube.example.com')];

  await terminal.ok([CW, 'harden', 'aws', 'kubectl', 'docker']);
  expect(contents().join()).not.toMatch(new RegExp([secret, 'sign-in', btoa(`me:${password}`)].join('|')));
  const outputs = [
    await harness.ok([`${BIN}\\aws.exe`, 's3', 'ls']),
    await harness.ok([`${BIN}\\kubectl.exe`, 'get', 'pods']),
  ];
  for (const output of outputs) expect(output).toMatch(/answered$/);
  expect(outputs.join()).not.toMatch(new RegExp([keyId, secret, token].join('|')));
  expect(toAws).toEqual([expect.stringContaining(`Credential=${keyId}/`)]);
  expect(toCluster).toEqual([`Bearer ${token}`]);
  expect(await harness.ok([`${BIN}\\docker.exe`, 'pull', 'registry.example.com/app'])).toContain(password);

  await terminal.ok([CW, 'policy', 'set', 'harness:claude-code', 'docker', 'deny']);
  const direct = await harness.run([`${BIN}\\docker-credential-cmdwarden.exe`, 'get'], {
    input: 'registry.example.com',
  });
  expect(direct).toMatchObject({ status: 77, stdout: '' });
  await terminal.ok([CW, 'unharden', 'aws', 'kubectl', 'docker']);
  expect(contents()).toEqual(Object.values(stores));
});
