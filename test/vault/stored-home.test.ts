// stored-home/ was written by the product, and stands for the homes that people have. Never write it again.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Store } from '../../agent/store';
import { AuditLog } from '../../src/audit/log';
import { queryAudit } from '../../src/audit/query';
import { loginsIn, secretsIn } from '../../src/backup/contents';
import { openBackup } from '../../src/backup/file';
import { journalProblem, sealedJournal } from '../../src/harden/journal';
import { homePaths } from '../../src/home/paths';
import { keyFromSecret } from '../../src/vault/slots';

const TOKEN = 'fake-gh-token-of-the-stored-home';
const LOGINS = [{ tool: 'gh', host: 'github.com', account: 'tester', active: true, secret: TOKEN }];
const SECRETS = [
  { name: 'API_KEY', hosts: ['api.example.com'], value: 'fake-api-key-of-the-stored-home' },
  { name: 'DATABASE_URL', project: expect.stringMatching(/\/app$/), value: 'fake first line\nfake sëcond line\n' },
];
const POLICY = {
  launchers: { 'harness:claude-code': { kind: 'ai-harness', levels: { git: 'trusted' } } },
  rules: [{ effect: 'deny', tool: 'gh', command: ['repo', 'delete'] }],
  pins: { gh: { sha256: expect.any(String) }, git: { sha256: expect.any(String) } },
};

// No agent runs on it: its journal names files of another home, and it is not blind to this machine's processes.
const paths = homePaths(mkdtempSync(join(tmpdir(), 'cw-stored-')));
cpSync(join(import.meta.dirname, 'stored-home'), paths.root, { recursive: true });
afterAll(() => rmSync(paths.root, { recursive: true }));

test.each([
  ['passphrase', 'correct horse battery staple'],
  ['recovery code', '77T1-6TXV-6889-K640-FMVW-WVPP-NCK2'],
])('a stored home opens whole with its %s', async (_, secret) => {
  const audit = new AuditLog(paths.audit);
  const store = new Store(paths, audit, () => undefined);
  store.open(await keyFromSecret(store.slots, secret));
  const { vault } = store;

  expect([store.obstacle, journalProblem(paths, vault), vault.isOnDisk()]).toEqual([undefined, undefined, true]);
  expect(vault.logins().map((login) => ({ ...login, secret: vault.secretOf(login) }))).toMatchObject(LOGINS);
  expect(vault.named.list().map((each) => ({ ...each, value: vault.named.stored(each) }))).toMatchObject(SECRETS);
  expect(store.policy).toMatchObject(POLICY);
  expect(Object.keys(sealedJournal(vault).tools)).toEqual(['gh', 'git']);
  expect(vault.note('originals:gh')[vault.logins()[0].source].before).toContain(TOKEN);
  expect(await audit.verify()).toEqual({ rows: 10, rotatedOut: 0 });
  expect(await queryAudit(paths.audit, { tool: 'gh' })).toMatchObject([
    { args: ['auth', 'token'], class: 'reveal', decision: 'deny' },
    { args: ['api', 'user'], class: 'read', decision: 'allow', reason: 'see who I am' },
  ]);
});

test('a stored backup opens whole', async () => {
  const contents = await openBackup(join(paths.root, 'vault.backup'), 'the passphrase of the backup');
  expect([loginsIn(contents), secretsIn(contents), contents.policy]).toMatchObject([LOGINS, SECRETS, POLICY]);
});
