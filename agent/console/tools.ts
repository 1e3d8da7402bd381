import { toolStates } from '../../src/harden/list';
import { hasChanged, pinStamp } from '../../src/harden/pin';
import type { Pin } from '../../src/policy/types';
import type { ToolRow } from '../../src/protocol/console';
import type { Call } from '../call';

async function stateOf(pin: Pin | undefined): Promise<ToolRow['pinState']> {
  if (!pin || !pinStamp(pin.path)) return 'gone';
  return (await hasChanged(pin)) ? 'changed' : 'intact';
}

/** What `cw harden --list` shows, with what only the vault knows. */
export function toolRows({ agent: { paths, store }, env }: Call): Promise<ToolRow[]> {
  const held = store.vault.logins();
  return Promise.all(
    toolStates(paths, env).map(async (state) => {
      const pin = store.policy.pins[state.tool];
      const own = held.filter(({ tool }) => tool === state.tool || (tool === 'gh' && state.tool === 'git'));
      const logins = [...new Set(own.map(({ account, host }) => `${account} on ${host}`))];
      return { ...state, pin, pinState: await stateOf(pin), logins };
    }),
  );
}
