import { existsSync, writeFileSync } from 'node:fs';
import type { Build } from '../../src/cli/build';
import { removeEmptyFolders, tilde } from '../../src/common/user-files';
import { CwError, errnoOf, toCwError } from '../../src/diagnostics/error';
import { restoreImportedFiles } from '../../src/env/undo';
import { sealedJournal } from '../../src/harden/journal';
import { installShims } from '../../src/harden/runtime';
import { readLedger } from '../../src/harnesses/config/ledger';
import { readLaunchFile } from '../../src/home/launch-file';
import { loginName } from '../../src/logins/login-list';
import type { SetupApi, Undone } from '../../src/protocol/setup';
import { secretName } from '../../src/secrets/types';
import { isFinished, removeFromHarnesses } from '../../src/setup/remove';
import { discardSlot } from '../../src/vault/slots';
import type { Vault } from '../../src/vault/vault';
import type { Call, Topic } from '../call';
import { uproot } from '../canary/plant';
import { canaryRecords } from '../canary/records';
import { forgetAccounts } from './accounts';
import { stopStartingAtLogin } from './autostart';
import { build, flag, shape, text } from './checks';
import { firstTerminal } from './enrolment';
import { unhardenFor } from './harden';
import { permitKeyHandling } from './vault';

async function restoreFiles({ agent: { store, paths }, env }: Call, undone: Undone): Promise<void> {
  const { files, failed } = await restoreImportedFiles({ vault: store.vault, paths });
  for (const { path, restored, warnings } of files) {
    if (restored.length > 0) undone.changes.push(`put ${restored.join(', ')} back in ${tilde(path, env)}`);
    undone.warnings.push(...warnings);
  }
  undone.failures.push(...failed.map((path) => `${path} still holds references to the vault`));
}

function removeCanaries({ agent: { store }, env }: Call, undone: Undone): void {
  for (const canary of canaryRecords(store.vault).canaries.toReversed()) {
    try {
      uproot(store.vault, canary);
      undone.changes.push(`took the canary ${canary.name} out of ${tilde(canary.file, env)}`);
    } catch (error) {
      undone.warnings.push(`The fake ${canary.name} is still in ${canary.file}: ${toCwError(error).message}`);
    }
  }
}

/** One at a time, so that a tool that fails does not keep the others hardened. */
async function unhardenAll(call: Call, build: Build, undone: Undone): Promise<void> {
  const { vault, policy } = call.agent.store;
  const tools = Object.keys({ ...sealedJournal(vault).tools, ...policy.pins });
  // With no tool hardened, unharden still removes the shared parts, such as the menu entry.
  for (const tool of tools.length > 0 ? tools : ['gh']) {
    try {
      const { changes, warnings, next } = await unhardenFor(call, [tool], build);
      // What unharden says of the home and of the other tools is about to be untrue.
      const lasting = (line: string): boolean => !/keeps the vault|is (still|not) hardened|next `cw harden/.test(line);
      undone.changes.push(...changes.filter(lasting));
      undone.warnings.push(...warnings.filter(lasting));
      undone.next = next;
    } catch (error) {
      undone.failures.push(`${tool}: ${toCwError(error).message}`);
    }
  }
}

/** JSON, which holds any value exactly. */
function exportHoldings(vault: Vault, path: string): void {
  const secrets = vault.named.all().map((secret) => ({ ...secret, value: vault.named.stored(secret) }));
  const logins = vault.logins().map((login) => ({ ...login, value: vault.secretOf(login) }));
  const content = `${JSON.stringify({ version: 1, secrets, logins }, null, 2)}\n`;
  try {
    writeFileSync(path, content, { mode: 0o600, flag: 'wx', flush: true });
  } catch (error) {
    const fix = 'Name a new file in a folder that you can write. The vault still holds everything.';
    throw new CwError('CW_STORAGE', `${path} could not be written (${errnoOf(error)})`, fix);
  }
}

export const topic: Topic<keyof SetupApi> = {
  checks: {
    'setup.uninstall': shape({ build, keepData: flag }, { exportTo: text }),
  },
  methods: {
    async 'setup.uninstall'(call, { build, keepData, exportTo }) {
      const { store, paths, desktop } = call.agent;
      const args = ['uninstall', ...(exportTo ? ['--export', exportTo] : [])];
      const why = 'puts every login and secret back where any program can read it';
      if (store.obstacle || !firstTerminal(call)) await permitKeyHandling(call, args, why, 'uninstall CmdWarden');

      const { vault } = store;
      const { createdFolders } = readLedger(paths);
      const undone = removeFromHarnesses({ paths, env: call.env });
      removeCanaries(call, undone);
      await restoreFiles(call, undone);
      undone.changes.push(...stopStartingAtLogin(call));
      undone.changes.push(...forgetAccounts(call.agent).map((name) => `shut out the sandbox account ${name}`));
      await unhardenAll(call, build, undone);
      // A folder such as ~/.config may have held files of both.
      removeEmptyFolders(createdFolders);
      if (existsSync(paths.proxy)) undone.warnings.push('Close each shell that ran `cw proxy env`: its proxy is gone.');
      // The home may stay, and its `cw` may be the only one left.
      if (readLaunchFile(paths)) installShims(paths, []);

      undone.held = { logins: vault.logins().map(loginName), secrets: vault.named.all().map(secretName) };
      if (exportTo && undone.held.logins.length + undone.held.secrets.length > 0) {
        exportHoldings(vault, exportTo);
        undone.changes.push(`wrote what only the vault held to ${exportTo}, in plain text`);
        undone.held = { logins: [], secrets: [] };
      }
      if (isFinished(undone) && !keepData) {
        const keyring = desktop.keyringFor(call.env);
        const unreached = () => undone.warnings.push('The system keyring still holds a CmdWarden entry. Delete it.');
        for (const slot of vault.slots) await discardSlot(slot, keyring).catch(unreached);
      }
      return undone;
    },
  },
};
