import { expect, test } from '@jest/globals';
import { harnessOfAccount, launcherOfAccount } from '../../src/launcher/accounts';
import type { Launcher } from '../../src/launcher/choose';
import type { LauncherKind } from '../../src/policy/types';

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
