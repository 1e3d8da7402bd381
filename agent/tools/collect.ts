import type { Environment } from '../../src/classify/types';
import { printable } from '../../src/diagnostics/printable';
import type { FileStore } from '../../src/logins/file-store';
import { holdsLogin, loginName, mergeLogins, sameAccount, sameLogins, vaultLogins } from '../../src/logins/login-list';
import type { Login } from '../../src/vault/types';
import type { Run } from '../runs/runs';
import { oneAtATime } from './turns';

interface CollectOptions {
  /** The logins that the command ended. */
  dropped?: readonly Login[];
  /** Variables that lead the store to the files that the command's flags named. */
  env?: Environment;
}

/** Moves what a login command has just left in the tool's own store into the vault, and tells the caller. */
export function collectLogins(run: Run, store: FileStore, { dropped = [], env }: CollectOptions = {}): Promise<void> {
  const { call, tool } = run.request;
  const { paths, store: agentsStore } = call.agent;
  return oneAtATime(async () => {
    const { vault, policy } = agentsStore;
    const pin = policy.pins[tool];
    if (!pin) return;
    const context = { paths, vault, cwd: call.cwd, env: { ...run.env, ...env }, pins: () => policy.pins };
    const stock = await store.read(pin.path, context);
    const held = vaultLogins(vault, tool);
    const gone = held.filter((login) => dropped.some((other) => sameAccount(login, other)));
    const logins = mergeLogins([...stock.logins, ...held.filter((login) => !gone.includes(login))]);
    if (!sameLogins(logins, held)) vault.replaceLogins(tool, logins);
    if (!pin.keepLogin) await stock.remove();
    const say = (text: string): void => call.emit({ notice: `CmdWarden ${printable(text)}.\n` });
    for (const login of gone) say(`removed ${loginName(login)} from the vault`);
    for (const login of stock.logins) if (!holdsLogin(held, login)) say(`keeps ${loginName(login)} in the vault`);
  });
}
