import { addMenuEntry } from '../../src/console/menu-entry';
import { attempt, CwError } from '../../src/diagnostics/error';
import { openJournal } from '../../src/harden/journal';
import type { ConsoleApi } from '../../src/protocol/console';
import type { Call, Topic } from '../call';
import { consoleOf } from '../console/console';
import { isAgent } from '../identity/launchers';
import { administrativeRequest, isPersonsOwnCommand, record, recordRefusal } from '../pipeline';
import { callersEnvironment } from '../runs/environment';
import { none } from './checks';

/** The console answers cards, so no card can let anyone else into it. */
function admit(call: Call, isAllowed: boolean, why: string): void {
  const request = administrativeRequest(call, ['vault'], 'opens CmdWarden Vault');
  if (call.agent.store.vault && isAllowed) return record(request, { by: 'policy', decision: 'allow', why });
  const fix = 'Ask the person to run `cw vault` in their own terminal. Do not work around the gate.';
  const refusal = new CwError('CW_POLICY', 'only an enrolled terminal or the menu entry opens CmdWarden Vault', fix);
  throw recordRefusal(request, { by: 'policy' }, refusal);
}

/** For a home that was hardened away from the desktop, as over ssh. */
function offerMenuEntry({ agent: { paths, store }, env }: Call): string[] {
  const isWanted = (env.DISPLAY || env.WAYLAND_DISPLAY) && Object.keys(store.policy.pins).length > 0;
  return isWanted ? addMenuEntry(paths, env, openJournal(paths, store.vault)) : [];
}

export const topic: Topic<keyof ConsoleApi> = {
  methods: {
    async 'console.link'(call) {
      admit(call, isPersonsOwnCommand(call), 'an enrolled terminal may open CmdWarden Vault');
      const link = await consoleOf(call.agent).link({ cwd: call.cwd, env: callersEnvironment(call.env) });
      return { ...link, changes: attempt(() => offerMenuEntry(call)) ?? [] };
    },

    async 'console.show'(call) {
      admit(call, !isAgent(call.caller.launcher), "it opens on the person's own display");
      await consoleOf(call.agent).show();
      return {};
    },
  },
  checks: { 'console.link': none, 'console.show': none },
};
