import { platform } from '../platform';
import { enrolCommand, sandboxAccounts } from '../setup/accounts';
import type { CommandContext } from '../cli/context';
import { type Finding, ok, warning } from './finding';

/** Who else may open the agent's pipe, and which sandbox cannot. */
export async function checkAccounts({ call }: CommandContext): Promise<Finding[]> {
  const system = platform.accounts;
  // A vault that is locked or damaged is a finding of its own.
  const policy = system && (await call('policy.list', {}).catch(() => undefined));
  if (!policy) return [];
  const { accounts = {} } = policy;
  const enrolled = Object.entries(accounts).map(([sid, { name, launcher }]) =>
    system.find(sid)
      ? ok('accounts', `${name} may reach the agent, as ${launcher}`)
      : warning(
          'accounts',
          `${name} is enrolled, but no longer exists`,
          `Run \`cw policy unenroll --account ${sid}\`.`,
        ),
  );
  const left = sandboxAccounts()
    .filter(({ sid }) => !accounts[sid])
    .map(({ name }) =>
      warning('accounts', `the sandbox account ${name} can run only local commands`, `Run \`${enrolCommand(name)}\`.`),
    );
  return [...enrolled, ...left];
}
