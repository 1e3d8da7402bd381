import { toolStates } from '../../src/harden/list';
import { hashFile, pinStamp, userCanWrite } from '../../src/harden/pin';
import type { Pin } from '../../src/policy/types';
import type { ToolRow } from '../../src/protocol/console';
import type { Call } from '../call';

async function stateOf({ path, stamp, sha256 }: Pin): Promise<ToolRow['pinState']> {
  const now = pinStamp(path);
  if (!now) return 'gone';
  return now !== stamp && userCanWrite(path) && (await hashFile(path)) !== sha256 ? 'changed' : 'intact';
}

/** What `cw harden --list` shows, with what only the vault knows. */
export function toolRows({ agent: { paths, store }, env }: Call): Promise<ToolRow[]> {
  const held = store.vault.logins();
  return Promise.all(
    toolStates(paths, env).map(async (state) => {
      const pin = store.policy.pins[state.tool];
      const own = held.filter(({ tool }) => tool === state.tool || (tool === 'gh' && state.tool === 'git'));
      const logins = [...new Set(own.map(({ account, host }) => `${account} on ${host}`))];
      return { ...state, pin, pinState: pin ? await stateOf(pin) : 'gone', logins };
    }),
  );
}
