import { CwError } from '../../src/diagnostics/error';
import type { Api } from '../../src/protocol/api';
import type { JobName } from '../../src/protocol/console';
import type { Call } from '../call';
import { handlerFor } from '../methods';
import { type Check, flag, shape, time } from '../methods/checks';
import { CORE_CHECKS } from '../methods/params';
import type { Console } from './console';

/** None of these returns a secret's value. */
const SHARED_METHODS: readonly string[] = [
  'answer',
  'explain',
  'harden',
  'unharden',
  'lock',
  'audit.verify',
  'policy.list',
  'policy.enroll',
  'policy.unenroll',
  'policy.set',
  'policy.addRule',
  'policy.removeRule',
  'sessions.revoke',
  'secrets.save',
  'secrets.bind',
  'secrets.delete',
  'passkeys.list',
  'passkeys.begin',
  'passkeys.add',
  'passkeys.remove',
  'passkeys.strict',
  'passkeys.challenge',
  'passkeys.answer',
] satisfies (keyof Api)[];

const JOB_CHECKS: Record<JobName, Check> = {
  'page.audit': (filter) => CORE_CHECKS.audit(filter) && 'limit' in (filter as object),
  'page.usage': shape({ since: time }),
  'page.doctor': shape({ fix: flag }),
};

export async function pageHandlerFor(
  { jobs }: Console,
  method: string,
  params: unknown,
): Promise<(call: Call) => unknown> {
  if (SHARED_METHODS.includes(method)) return handlerFor(method, params);
  if (method === 'page.secrets') return ({ agent }) => agent.store.vault.named.list();
  const job = Object.hasOwn(JOB_CHECKS, method) ? (method as JobName) : undefined;
  if (job && JOB_CHECKS[job](params)) return (call) => jobs.run(call, job, params);
  throw new CwError('CW_PROTOCOL', 'the console cannot make this request', 'Reload the page.');
}
