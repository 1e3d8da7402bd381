// On Windows a harness's sandbox may run its commands under an account of its own.
import type { SandboxAccount } from '../policy/types';
import type { Evidence, Launcher } from './choose';

/** The local accounts that each harness's set-up makes. */
export const SANDBOX_ACCOUNTS: Record<string, string[]> = {
  'harness:codex': ['CodexSandboxOffline', 'CodexSandboxOnline'],
};

/** `name` may start with the machine's. */
export function harnessOfAccount(name: string): string | undefined {
  const isNamed = (known: string): boolean => known.toLowerCase() === name.split('\\').at(-1)?.toLowerCase();
  return Object.keys(SANDBOX_ACCOUNTS).find((key) => SANDBOX_ACCOUNTS[key]?.some(isNamed));
}

/**
 * The account decides, whatever the process chain says. Another harness that has started this one gains nothing by
 * it: the command is then doubted, and that harness's Deny holds.
 */
export function launcherOfAccount(
  { name, launcher: key }: SandboxAccount,
  byChain: Launcher,
  kindOf: Evidence['kindOf'],
): { launcher: Launcher; doubted: boolean } {
  const isHarness = byChain.role === 'harness';
  const doubted = isHarness && byChain.key !== key;
  const launcher: Launcher = {
    key,
    name: isHarness && !doubted ? byChain.name : `The sandbox of ${key.replace(/^harness:/, '')}`,
    kind: kindOf(key) && 'ai-harness',
    why: `it runs as ${name}, which is enrolled as that harness's sandbox account`,
    process: byChain.process,
    role: 'harness',
    markable: false,
    host: doubted ? byChain.key : undefined,
  };
  return { launcher, doubted };
}
