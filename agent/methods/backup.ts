import { homedir } from 'node:os';
import { movedTo, type Place, type Restored } from '../../src/backup/contents';
import { openBackup, sealBackup } from '../../src/backup/file';
import { holdingsOf, mergeInto } from '../../src/backup/merge';
import { attempt } from '../../src/diagnostics/error';
import { repairJournal } from '../../src/harden/journal';
import type { BackupApi, RestoreReport } from '../../src/protocol/backup';
import type { Call, Topic } from '../call';
import { administrativeRequest, record } from '../pipeline';
import { flag, shape, text } from './checks';
import { enrol, firstTerminal } from './enrolment';
import { assertPassphrase, createVault, permitKeyHandling, refuseHarness } from './vault';

const RESTORING = 'restore a backup';

function placeOf({ agent, env }: Call): Place {
  return { home: env.HOME ?? homedir(), root: agent.paths.root };
}

/** As in any new home, the launcher that sets it up becomes its terminal. */
function enrolFirstTerminal(call: Call, args: string[]): string | null {
  const { agent } = call;
  const first = firstTerminal(call);
  if (!first || agent.launchers.kindOf(first.key)) return null;
  const why = `enrolled ${first.key} as the first terminal`;
  record(administrativeRequest(call, args, why), { by: 'policy', decision: 'allow', why });
  enrol(agent, first.key, 'terminal');
  return first.key;
}

async function restoreWhole(call: Call, args: string[], passphrase: string, backup: Restored): Promise<RestoreReport> {
  const { store, paths } = call.agent;
  const { enrolled: hadTerminal, ...records } = backup.records;
  const recoveryCode = await createVault(call, passphrase, { ...backup, records });
  // The vault is there by now, and its recovery code must be shown, even if the disk is full.
  const why = 'made the vault from a backup';
  attempt(() => record(administrativeRequest(call, args, why), { by: 'person', decision: 'allow', why }));
  const enrolled = attempt(() => enrolFirstTerminal(call, args)) ?? null;
  attempt(() => !enrolled && hadTerminal && store.vault.setNote('enrolled', true));
  attempt(() => repairJournal(paths, store.vault));
  return { created: true, restored: holdingsOf(backup), kept: { logins: [], secrets: [] }, enrolled, recoveryCode };
}

export const topic: Topic<keyof BackupApi> = {
  checks: {
    'backup.make': shape({ path: text, passphrase: text }),
    'backup.restore': shape({ path: text, passphrase: text, force: flag }),
  },
  methods: {
    async 'backup.make'(call, { path, passphrase }) {
      const { store } = call.agent;
      assertPassphrase(passphrase);
      const why = 'copies everything in the vault, under a passphrase of its own choice';
      await permitKeyHandling(call, ['backup', path], why, 'back up the vault, since it would know the passphrase');
      const content = { records: store.vault.everything(), policy: store.policy };
      const sealed = await sealBackup({ ...content, time: new Date().toISOString(), place: placeOf(call) }, passphrase);
      return { ...holdingsOf(content), text: sealed };
    },

    async 'backup.restore'(call, { path, passphrase, force }) {
      const { store } = call.agent;
      const args = ['restore', path, ...(force ? ['--force'] : [])];
      const isNewHome = store.state === 'absent';
      const isUnclaimed = !isNewHome && !store.obstacle && firstTerminal(call) !== undefined;
      if (isNewHome) refuseHarness(call, RESTORING);
      else if (!isUnclaimed)
        await permitKeyHandling(call, args, "adds a backup's logins and secrets to the vault", RESTORING);
      const backup = movedTo(placeOf(call), await openBackup(path, passphrase));
      if (isNewHome) return restoreWhole(call, args, passphrase, backup);
      const enrolled = isUnclaimed ? enrolFirstTerminal(call, args) : null;
      return { created: false, enrolled, ...mergeInto(store.vault, backup, force) };
    },
  },
};
