import type { Call } from '../call';

/** How long a call waits for the keyring to open a locked vault, which may take a prompt. The default is `full`. */
export type KeyringWait = 'none' | 'brief' | 'full';

export interface Handler<Params = never, Result = unknown> {
  (call: Call, params: Params): Result;
  keyringWait?(params: Params): KeyringWait | Promise<KeyringWait>;
}

export function withKeyringWait<Params, Result>(
  keyringWait: NonNullable<Handler<Params>['keyringWait']>,
  handler: (call: Call, params: Params) => Result,
): Handler<Params, Result> {
  return Object.assign(handler, { keyringWait });
}
