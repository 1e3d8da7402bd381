// A thread of the agent that does the console's long work.
import { parentPort } from 'node:worker_threads';
import { queryAudit } from '../../src/audit/query';
import { thisBuild } from '../../src/cli/build';
import type { CommandContext } from '../../src/cli/context';
import { UsageCounter } from '../../src/console/usage';
import { homePaths } from '../../src/home/paths';
import { platform } from '../../src/platform';
import type { JobName, PageApi } from '../../src/protocol/console';
import { Channel } from './channel';
import type { AgentRequest, Job } from './jobs';

type Jobs = {
  [Name in JobName]: (
    context: CommandContext,
    params: PageApi[Name]['params'],
    signal: AbortSignal,
  ) => Promise<PageApi[Name]['result']>;
};

const counter = new UsageCounter();

const JOBS: Jobs = {
  'page.audit': ({ paths }, filter, signal) => queryAudit(paths.audit, filter, signal),
  'page.usage': ({ paths }, { since }) => counter.count(paths.audit, since),
  'page.doctor': async (context, options) => (await import('../../src/doctor/doctor')).doctor(context, options),
};

const channel: Channel<AgentRequest, Job> = new Channel(parentPort!, ({ name, params, root, cwd, env }, signal) => {
  // The doctor starts shells, which would inherit that and miss their time limit.
  if (name !== 'page.doctor') platform.lowerThreadPriority();
  const call = ((method, given) => channel.ask({ method, params: given })) as CommandContext['call'];
  return JOBS[name]({ paths: homePaths(root), cwd, env, build: thisBuild(), call }, params as never, signal);
});
