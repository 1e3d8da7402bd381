import { CwError } from '../../src/diagnostics/error';
import { harnessOfAccount } from '../../src/launcher/accounts';
import { platform } from '../../src/platform';
import type { Account, Accounts } from '../../src/platform/types';
import type { AccountsApi } from '../../src/protocol/accounts';
import type { Agent } from '../agent';
import type { Topic } from '../call';
import { administrativeRequest, authorize } from '../pipeline';
import { shape, text } from './checks';
import { assertEnrollable, enrol } from './enrolment';

const ACCOUNT = /^[^\p{Cc}]{1,256}$/u;

function systemAccounts(): Accounts {
  if (platform.accounts) return platform.accounts;
  const fix = 'On this system, `cw hook install HARNESS --sandbox` lets gated commands out of a sandbox.';
  throw new CwError('CW_UNSUPPORTED', 'only Windows has sandbox accounts', fix);
}

function otherUser(given: string): Account {
  const accounts = systemAccounts();
  const found = ACCOUNT.test(given) ? accounts.find(given) : undefined;
  const refuse = (why: string): never => {
    const fix = 'Name the account that `whoami` prints inside the sandbox, such as CodexSandboxOnline.';
    throw new CwError('CW_USAGE', why, fix);
  };
  if (!found) return refuse(`Windows knows no account ${given}`);
  if (!found.isUser) refuse(`${found.name} is a group or belongs to the system`);
  if (found.sid === accounts.own()) refuse(`${found.name} is your own account`);
  return found;
}

function harnessFor({ launchers }: Agent, { name }: Account, key = harnessOfAccount(name)): string {
  const fix = 'Name the harness with --key, as in --key harness:codex.';
  if (key === undefined) throw new CwError('CW_USAGE', `CmdWarden does not know which harness uses ${name}`, fix);
  assertEnrollable(key, 'ai-harness');
  const kind = launchers.kindOf(key);
  if (kind && kind !== 'ai-harness') throw new CwError('CW_USAGE', `${key} is enrolled as ${kind}`, fix);
  return key;
}

/** Closes the pipe and the home to them, and gives their names. */
export function forgetAccounts(agent: Agent, sids = Object.keys(agent.store.policy.accounts ?? {})): string[] {
  const gone = sids.flatMap((sid) => agent.store.policy.accounts?.[sid] ?? []);
  if (gone.length === 0) return [];
  agent.store.changePolicy(({ accounts = {} }) => sids.forEach((sid) => delete accounts[sid]));
  agent.gate.grants.revoke(({ launcher }) => gone.some((account) => account.launcher === launcher));
  agent.admitAccounts();
  return gone.map(({ name }) => name);
}

export const topic: Topic<keyof AccountsApi> = {
  checks: {
    'accounts.enroll': shape({ account: text }, { key: text }),
    'accounts.unenroll': shape({ account: text }),
  },
  methods: {
    async 'accounts.enroll'(call, { account, key: named }) {
      const { agent } = call;
      const found = otherUser(account);
      const { sid, name } = found;
      const key = harnessFor(agent, found, named);
      systemAccounts().assertShareable(agent.paths);
      const args = ['policy', 'enroll', '--kind', 'ai-harness', '--key', key, '--account', name];
      await authorize(administrativeRequest(call, args, `lets the account ${sid} reach the agent as that harness`));
      enrol(agent, key, 'ai-harness');
      const entry = { name, launcher: key, enrolledAt: new Date().toISOString() };
      agent.store.changePolicy((policy) => void (policy.accounts = { ...policy.accounts, [sid]: entry }));
      agent.admitAccounts();
      return { account: name, sid, key };
    },

    async 'accounts.unenroll'(call, { account }) {
      const { store } = call.agent;
      // Windows may have deleted it since, so its stored name counts too.
      const names = [account, systemAccounts().find(account)?.sid].map((each) => each?.toLowerCase());
      const [sid, entry] =
        Object.entries((store.vault && store.policy.accounts) ?? {}).find(
          ([each, { name }]) => names.includes(each.toLowerCase()) || names.includes(name.toLowerCase()),
        ) ?? [];
      if (!sid || !entry) throw new CwError('CW_USAGE', `${account} is not enrolled`, 'See `cw policy list`.');
      const args = ['policy', 'unenroll', '--account', entry.name];
      await authorize({ ...administrativeRequest(call, args, 'shuts a sandbox account out'), loosens: false });
      forgetAccounts(call.agent, [sid]);
      return { account: entry.name, sid, key: entry.launcher };
    },
  },
};
