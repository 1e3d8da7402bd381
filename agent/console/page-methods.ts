import type { AuditFilter } from '../../src/audit/types';
import { thisBuild } from '../../src/cli/build';
import { CwError } from '../../src/diagnostics/error';
import type { Api } from '../../src/protocol/api';
import type { PageApi } from '../../src/protocol/console';
import { applyFixes, type FixOutcome } from '../../src/scan/fix';
import type { ScanReport } from '../../src/scan/types';
import type { Call } from '../call';
import { type Check, flag, none, shape, time, words } from '../methods/checks';
import { CORE_CHECKS } from '../methods/params';
import { scanApart } from '../scan-apart';
import { callAs, type Jobs } from './jobs';
import { toolRows } from './tools';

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

const CHECKS: Record<keyof PageApi, Check> = {
  'page.audit': (filter) => CORE_CHECKS.audit(filter) && 'limit' in (filter as object),
  'page.usage': shape({ since: time }),
  'page.doctor': shape({ fix: flag }),
  'page.secrets': none,
  'page.tools': none,
  'page.scan': none,
  'page.fix': shape({ ids: words }),
};

const FIRST_PAGE_ROWS = 100;

type Handler = (call: Call, params: never, jobs: Jobs) => unknown;

function scan({ cwd, env, closed }: Call): Promise<ScanReport> {
  const leaving = new AbortController();
  void closed.then(() => leaving.abort());
  return scanApart({ paths: [], cwd, env }, { signal: leaving.signal }).catch((error: unknown) => {
    throw leaving.signal.aborted ? new CwError('CW_RUN_ENDED', 'the page has moved on') : error;
  });
}

async function fix(call: Call, { ids }: PageApi['page.fix']['params']): Promise<FixOutcome[]> {
  const findings = (await scan(call)).findings.filter(({ id }) => ids.includes(id));
  return applyFixes(findings, {
    harden: (tool) => callAs(call, 'harden', { tools: [tool], keepLogin: false, build: thisBuild() }),
    importFile: (params) => callAs(call, 'env.import', params),
  });
}

const HANDLERS: Record<keyof PageApi, Handler> = {
  // The newest rows take less time to read than a thread takes to start.
  'page.audit': (call, filter: AuditFilter, jobs) =>
    Object.keys(filter).length === 1 && filter.limit! <= FIRST_PAGE_ROWS
      ? callAs(call, 'audit', filter)
      : jobs.run(call, 'page.audit', filter),
  'page.usage': (call, params, jobs) => jobs.run(call, 'page.usage', params),
  'page.doctor': (call, params, jobs) => jobs.run(call, 'page.doctor', params),
  'page.secrets': ({ agent }) => agent.store.vault.named.list(),
  'page.tools': toolRows,
  'page.scan': scan,
  'page.fix': fix,
};

export function answerPage(call: Call, method: string, params: unknown, jobs: Jobs): unknown {
  if (SHARED_METHODS.includes(method)) return callAs(call, method as keyof Api, params as never);
  const own = Object.hasOwn(CHECKS, method) ? (method as keyof PageApi) : undefined;
  if (own && CHECKS[own](params)) return HANDLERS[own](call, params as never, jobs);
  throw new CwError('CW_PROTOCOL', 'the console cannot make this request', 'Reload the page.');
}
