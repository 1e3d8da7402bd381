import type { Environment } from '../classify/types';
import type { Code } from '../diagnostics/codes';
import type { Card } from '../gate/types';

/** A connection carries one request and its replies, each a line of JSON. */
export interface RequestFrame {
  method: string;
  params: unknown;
  cwd: string;
  env: Environment;
}

/** Above what the kernel lets a command line and its environment hold by default. */
export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

export type EventFrame =
  /** Text for standard error. The request goes on. */
  | { notice: string }
  /** The person is at this terminal: run `cw gate --request ID` on it, and let it end before going on. */
  | { showCard: string }
  | { cards: Card[] };

export interface ErrorFrame {
  error: { code: Code; message: string; fix: string; text: string; exitStatus: number };
}

export type ReplyFrame = EventFrame | ErrorFrame | { result: unknown };
