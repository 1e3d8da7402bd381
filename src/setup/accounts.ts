import { attempt } from '../diagnostics/error';
import type { CommandContext } from '../cli/context';
import { readJson } from '../home/files';
import type { HomePaths } from '../home/paths';
import { SANDBOX_ACCOUNTS } from '../launcher/accounts';
import { platform } from '../platform';
import type { Account } from '../platform/types';
import type { Policy } from '../policy/types';
import type { Task } from './plan';

/** The harnesses' sandbox accounts that exist on this machine. */
export function sandboxAccounts(): Account[] {
  return Object.values(SANDBOX_ACCOUNTS)
    .flat()
    .flatMap((name) => platform.accounts?.find(name, true) ?? []);
}

export const enrolCommand = (name: string): string => `cw policy enroll --kind ai-harness --account ${name}`;

export function accountTasks(paths: HomePaths): Task[] {
  return sandboxAccounts().map(({ sid, name }) => {
    // The readable copy of the policy is good enough for a plan.
    const isEnrolled = attempt(() => (readJson(paths.policy) as Policy).accounts?.[sid]);
    const actions = isEnrolled ? [] : ['let this sandbox account reach the agent, gated as its harness'];
    return { kind: 'account', id: sid, name, actions, problems: [] };
  });
}

export async function enrolAccount({ call }: CommandContext, sid: string): Promise<{ changes: string[] }> {
  if ((await call('policy.list', {})).accounts?.[sid]) return { changes: [] };
  const { account } = await call('accounts.enroll', { account: sid });
  return { changes: [`enrolled the account ${account}`] };
}
