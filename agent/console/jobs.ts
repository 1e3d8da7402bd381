import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { CwError } from '../../src/diagnostics/error';
import type { Api } from '../../src/protocol/api';
import type { JobName } from '../../src/protocol/console';
import type { Call } from '../call';
import { handlerFor } from '../methods';
import { Channel } from './channel';
import type { Place } from './sessions';

export interface Job extends Place {
  name: JobName;
  params: unknown;
  root: string;
}

export interface AgentRequest {
  method: keyof Api;
  params: unknown;
}

interface Thread {
  channel: Channel<Job, AgentRequest>;
  worker: Worker;
}

/** A search makes much short-lived garbage, for which V8 would take 48 MB. */
const LIMITS = { maxYoungGenerationSizeMb: 3 };

/** One of the methods that `cw` calls. */
export async function callAs<Name extends keyof Api>(
  call: Call,
  method: Name,
  params: Api[Name]['params'],
): Promise<Api[Name]['result']> {
  return (await handlerFor(method, params))(call, params as never) as Api[Name]['result'];
}

/** The thread's own requests are made as `call`. */
function startThread(call: Call): Thread {
  const worker = new Worker(join(import.meta.dirname, 'console-worker.mjs'), { env: call.env, resourceLimits: LIMITS });
  const channel = new Channel<Job, AgentRequest>(worker, ({ method, params }) => callAs(call, method, params as never));
  worker.on('error', (error) => channel.fail(error));
  worker.on('exit', () => channel.fail(new CwError('CW_RETRY', 'the work was cut short', 'Try again.')));
  return { channel, worker };
}

/** The page's long work, in threads of its own, so that no shim waits for it. */
export class Jobs {
  /** Stays, since it remembers what it has counted. */
  private logReader: Thread | undefined;

  async run(call: Call, name: JobName, params: unknown): Promise<unknown> {
    const job = { name, params, root: call.agent.paths.root, cwd: call.cwd, env: call.env };
    if (name === 'page.audit' || name === 'page.usage') return this.reader(call).channel.ask(job, call.closed);
    const { channel, worker } = startThread(call);
    return channel.ask(job).finally(() => worker.terminate());
  }

  end(): void {
    void this.logReader?.worker.terminate();
  }

  private reader(call: Call): Thread {
    if (!this.logReader) {
      this.logReader = startThread(call);
      this.logReader.worker.on('exit', () => (this.logReader = undefined));
    }
    return this.logReader;
  }
}
