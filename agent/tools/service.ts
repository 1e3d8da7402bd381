import type { IncomingHttpHeaders } from 'node:http';
import type { ConnectionOptions } from 'node:tls';
import type { HttpClassification } from '../../src/classify/types';
import type { Body } from '../broker/body';
import type { Run } from '../runs/runs';
import type { Setup } from './setup';

/** One request of a sealed run, as the tool sent it. */
export interface Passage {
  run: Run;
  origin: URL;
  method: string;
  /** Path and query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Body;
  /** The process that sent it. */
  pid: number;
  /** The tool itself sent it, not a script or a program that the tool started. */
  byTool: boolean;
}

/** A request that uses a credential. */
export interface Use {
  class: HttpClassification['class'];
  /** Called once the request is within what was approved. */
  swap(): Swapped | Promise<Swapped>;
}

export interface Swapped {
  /** These replace the tool's. `undefined` removes one. */
  headers?: IncomingHttpHeaders;
  path?: string;
  body?: Buffer;
  /** Values that the answer may echo, each with its placeholder. */
  hidden?: [real: string, placeholder: string][];
  /** A successful answer is stored data, which has to arrive byte for byte. */
  isData?: boolean;
  /** Changes the whole text of an answer that holds new credentials. */
  rewrite?(text: string): string;
}

/** What the broker does with one run's traffic. */
export interface Service {
  /** Traffic to any other origin is passed on unopened. */
  opens(origin: URL): boolean;
  /** Undefined for a request that holds no placeholder. Throws CW_HOST for one that is sent to the wrong host. */
  use(passage: Passage): Use | undefined | Promise<Use | undefined>;
  setup?: Setup;
  /** For a server with a CA, a proxy or a client certificate of its own. */
  connection?(origin: URL): Promise<{ tls: ConnectionOptions; proxy?: string }>;
}
