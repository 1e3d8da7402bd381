import type { Writable } from 'node:stream';
import type { Environment } from '../src/classify/types';
import type { Api, CoreApi } from '../src/protocol/api';
import type { EventFrame } from '../src/protocol/frames';
import type { InjectApi } from '../src/protocol/inject';
import type { RunnerApi } from '../src/protocol/runner';
import type { Agent } from './agent';
import type { Caller } from './identity/launchers';
import type { Check } from './methods/checks';

/** One request, from a process that the kernel named. */
export interface Call {
  agent: Agent;
  caller: Caller;
  /** The sandbox account that it runs as, if it is not this user. */
  account?: string;
  cwd: string;
  env: Environment;
  emit(event: EventFrame): void;
  /** Settles when the caller hangs up. */
  closed: Promise<void>;
  /** Keeps the connection after the result, and answers the caller's next line, or its hanging up, with `finish`. */
  afterwards(finish: (line: unknown) => Promise<unknown>): void;
}

type Methods = Api & RunnerApi & InjectApi;
export type CoreMethod = keyof (CoreApi & RunnerApi);

export type Handlers<Names extends keyof Methods> = {
  [Name in Names]: (
    call: Call,
    params: Methods[Name]['params'],
  ) => Methods[Name]['result'] | Promise<Methods[Name]['result']>;
};

/** What a module in `methods/topics.ts` exports. */
export interface Topic<Names extends keyof Methods> {
  methods: Handlers<Names>;
  checks: Record<Names, Check>;
}

/** For a caller that speaks another protocol, in which there is no room for notices. */
export function silentCall(call: Omit<Call, 'emit' | 'afterwards'>): Call {
  return { ...call, emit: () => undefined, afterwards: () => undefined };
}

export function whenClosed(stream: Writable): Promise<void> {
  return new Promise((resolve) => (stream.closed ? resolve() : stream.once('close', () => resolve())));
}
