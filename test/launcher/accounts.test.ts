import { expect, test } from '@jest/globals';
import { harnessOfAccount, launcherOfAccount } from '../../src/launcher/accounts';
import type { Launcher } from '../../src/launcher/choose';
import type { LauncherKind } from '../../src/policy/types';
import { worlds } from '../rig';

const startWorld = worlds();
const ACCOUNT = { name: 'CodexSandboxOnline', launcher: 'harness:codex', enrolledAt: '' };
const under = (byChain: Partial<Launcher>, kind: LauncherKind | null = 'ai-harness') =>
  launcherOfAccount(ACCOUNT, byChain as Launcher, () => kind);

test("Codex's accounts are known in any letter case, with or without the machine's name", () => {
  const names = ['CodexSandboxOffline', 'DESK\\codexsandboxonline', 'CodexSandboxUsers'];
  expect(names.map(harnessOfAccount)).toEqual(['harness:codex', 'harness:codex', undefined]);
});

test('a sandbox account is never a terminal, whatever its ancestors or the policy say', () => {
  const { launcher, doubted } = under({ key: 'exe:c:/terminal.exe', role: 'other', kind: 'terminal' }, 'terminal');
  expect(launcher).toMatchObject({ key: 'harness:codex', role: 'harness', kind: 'ai-harness' });
  expect(doubted).toBe(false);
});

test('an account whose harness was unenrolled is not enrolled either', () => {
  expect(under({ key: 'harness:codex', role: 'harness' }, null).launcher.kind).toBeNull();
});

test("a harness gains nothing by starting another's sandbox", () => {
  expect(under({ key: 'harness:codex', role: 'harness' }).doubted).toBe(false);
  expect(under({ key: 'harness:claude-code', role: 'harness' })).toMatchObject({
    doubted: true,
    launcher: { key: 'harness:codex', host: 'harness:claude-code' },
  });
});

test('an account is enrolled only as a harness, and only on Windows', async () => {
  const { terminal } = await startWorld();
  const enrol = async (kind: string) => (await terminal.sh(`cw policy enroll --kind ${kind} --account Some`)).stderr;
  expect(await enrol('terminal')).toContain('a sandbox account is never enrolled as terminal');
  expect(await enrol('ai-harness')).toContain('CW_UNSUPPORTED: only Windows has sandbox accounts');
});
