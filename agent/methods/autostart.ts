import { addAutostart, autostartState, removeAutostart } from '../../src/autostart/autostart';
import { thisBuild } from '../../src/cli/build';
import { removeCreatedFolders } from '../../src/harden/blocks';
import { openJournal, sealedJournal } from '../../src/harden/journal';
import { ensureRunner } from '../../src/harnesses/install';
import type { AutostartApi } from '../../src/protocol/autostart';
import type { Call, Topic } from '../call';
import { administrativeRequest, isPersonsOwnCommand } from '../pipeline';
import { oneAtATime } from '../tools/turns';
import { build, flag, shape } from './checks';
import { authorizeOrEnrol } from './enrolment';

/** For a call that was authorized. Says what changed. */
export function stopStartingAtLogin({ agent: { paths, store }, env }: Call): string[] {
  if (!sealedJournal(store.vault).loginFiles) return [];
  const journal = openJournal(paths, store.vault);
  const changes = removeAutostart(env, journal);
  // Otherwise the last `cw unharden` does it.
  if (Object.keys(journal.data.tools).length === 0) removeCreatedFolders(journal);
  return changes;
}

export const topic: Topic<keyof AutostartApi> = {
  checks: { 'autostart.set': shape({ enabled: flag, build }) },
  methods: {
    async 'autostart.set'(call, { enabled, build }) {
      const { paths, store, desktop } = call.agent;
      const args = ['autostart', enabled ? 'on' : 'off'];
      const enrolled = await authorizeOrEnrol(administrativeRequest(call, args, 'changes what starts when you log in'));
      // Someone else's approved call installs no code of its own, and names no folder.
      const isPerson = enrolled !== null || isPersonsOwnCommand(call);
      const env = isPerson ? call.env : { ...call.env, ...desktop.env };
      const turnOn = (): string[] => {
        ensureRunner({ paths, build: isPerson ? build : thisBuild() });
        return addAutostart(paths, env, openJournal(paths, store.vault));
      };
      const changes = await oneAtATime(() => (enabled ? turnOn() : stopStartingAtLogin(call)));
      return { ...autostartState(paths, env), changes };
    },
  },
};
