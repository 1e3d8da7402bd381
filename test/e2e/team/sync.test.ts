import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, waitFor, worlds } from '../../rig';
import { expectRefusal, hardened } from '../shim/support';

const startWorld = worlds('all');
const NO_PUSH = '  - { name: no-push, effect: deny, tool: git, command: push, repo: Acme/* }\n';
const rule = (fields) => `  - { name: a, effect: deny, ${fields} }\n`;
let world, harness, url;

/** Signs a version as a maintainer would, and puts it on the server. `after` changes it once it is signed. */
async function publish(version, rules, { key = 'lead', signers = ['lead'], after = (text) => text } = {}) {
  const keys = signers.map((name) => `  - ${world.read(`${name}.pub`)}`).join('');
  const text = `# The team's policy\nversion: ${version}\nsigners:\n${keys}\nrules:\n${rules || '  []\n'}`;
  const signature = await world.system.ok(`ssh-keygen -q -Y sign -f ~/${key} -n cmdwarden-policy`, { input: text });
  const files = { 'cmdwarden.yaml': after(text), 'cmdwarden.yaml.sig': `${signature}\n` };
  world.github.repository('acme/policy').commit('main', files);
}

const sync = (words = '') => world.terminal.sh(`cw policy sync ${words}`);
const pushRule = async () => JSON.parse(await world.terminal.ok('cw explain --json -- git push')).rule?.id;

beforeAll(async () => {
  world = await hardened(await startWorld());
  harness = await world.enroll(world.harness());
  world.github.addRepository('acme/policy', { isPrivate: true });
  url = world.github.cloneUrl('acme/policy');
  for (const name of ['lead', 'next', 'stranger']) await world.system.ok(`ssh-keygen -q -t ed25519 -N '' -f ~/${name}`);
});

test("a private repository's signed rules beat the person's own, and explain names them", async () => {
  await publish(2, NO_PUSH);
  await world.terminal.ok('cw policy allow git push');
  const fingerprint = async (name) => (await world.system.ok(`ssh-keygen -lf ~/${name}.pub`)).split(' ')[1];
  expectRefusal(await harness.sh(`cw policy sync ${url}`), 'CW_NO_GATE');
  expectRefusal(await sync(`${url} --signer ${await fingerprint('stranger')}`), 'CW_TEAM_POLICY');
  expect((await sync(`${url} --signer ${await fingerprint('lead')}`)).stdout).toContain(
    'Now at version 2, with 1 rule',
  );
  expect(await pushRule()).toBe('team:no-push');
  expectRefusal(await world.terminal.sh('git push'), 'CW_POLICY');
  expect(await world.terminal.ok('cw policy list')).toMatch(/team:no-push +deny +git push on acme\/\*/);
  expect((await sync()).stdout).toContain('Still at version 2');
  expectRefusal(await harness.sh('cw policy sync --off'), 'CW_NO_GATE');
});

test.each([
  [
    'an edit after signing',
    () => publish(3, NO_PUSH, { after: (text) => text.replace('Acme', 'other') }),
    'as it is now',
  ],
  [
    'a stranger who lists itself',
    () => publish(3, '', { key: 'stranger', signers: ['stranger'] }),
    'not by a signer of version 2',
  ],
  ['an older version', () => publish(1, ''), 'not above 2'],
  ['a change under the same version', () => publish(2, ''), 'not above 2'],
  ['a rule that allows', () => publish(3, '  - { name: all, effect: allow }\n'), 'rules[0].effect: a team can only'],
  ['a misspelt field', () => publish(3, '  - { name: a, effect: deny, brunch: main }\n'), 'brunch'],
  ['a misspelt flag', () => publish(3, rule('tool: git, command: push, flags: froce')), 'has no flag --froce'],
  ['a misspelt command', () => publish(3, rule('tool: git, command: psuh')), 'rule a: git psuh is not a command'],
  ['a URL for a repository', () => publish(3, rule('tool: own, repo: https://github.com/a/b')), 'not a plain name'],
  ['a full ref for a branch', () => publish(3, rule('branch: refs/heads/main')), "a branch's short name"],
  ['a short flag', () => publish(3, rule('flags: -f')), "-f is not a flag's long name"],
  ['a file that is not YAML', () => publish(3, '  - { name: [\n'), 'is not YAML'],
])('%s keeps the last good policy', async (_, change, cause) => {
  await change();
  const outcome = await sync();
  expectRefusal(outcome, 'CW_TEAM_POLICY');
  expect(outcome.stderr).toContain(cause);
  expect(await pushRule()).toBe('team:no-push');
});

test('a first version must be signed by a key that it lists', async () => {
  await publish(3, '', { key: 'stranger' });
  expect((await sync(url.replace(/\.git$/, ''))).stderr).toContain('not by one of its signers');
  expect(await pushRule()).toBe('team:no-push');
});

test('a server that fails keeps the last good policy too', async () => {
  const mend = world.github.route({ method: 'GET' }, () => ({ status: 503 }));
  expectRefusal(await sync(), 'CW_UPSTREAM');
  mend();
  expect(await pushRule()).toBe('team:no-push');
  expect((await world.terminal.sh('cw doctor')).stdout).toContain('could not be fetched');
});

test('a signer can hand over, in a file with CRLF, and the agent follows by itself', async () => {
  await publish(3, NO_PUSH, { signers: ['next'], after: (text) => text.replaceAll('\n', '\r\n') });
  expect((await sync()).stdout).toContain('Now at version 3');
  await publish(4, '', { signers: ['next'] });
  expectRefusal(await sync(), 'CW_TEAM_POLICY');

  await publish(4, NO_PUSH.replace('no-push', 'renamed'), { key: 'next', signers: ['next'] });
  await world.terminal.ok('cw agent stop');
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await waitFor('the new version', async () => (await pushRule()) === 'team:renamed');
});

test("a rule that bars the policy's own repository does not keep out the version that corrects it", async () => {
  await publish(5, rule('repo: acme/*'), { key: 'next', signers: ['next'] });
  expect((await sync()).stdout).toContain('Now at version 5');
  expectRefusal(await world.terminal.sh(`git ls-remote ${url}`), 'CW_POLICY');
  expect((await sync()).stdout).toContain('Still at version 5');
});

test('a member who missed a handover is told the new key, and goes on by naming it', async () => {
  const rules = rule('tool: proxy, command: post') + rule('tool: deployer') + NO_PUSH;
  await publish(6, rules, { key: 'stranger', signers: ['lead'] });
  const [fingerprint] = /SHA256:[^\s,]+/.exec((await sync()).stderr);
  expect((await sync(`--signer ${fingerprint}`)).stdout).toContain('no pack for deployer');
  expect((await world.cwJson('policy list')).team.rules[0].command).toEqual(['POST']);
  await world.terminal.ok('cw policy sync --off && git push');
});
