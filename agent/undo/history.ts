import type { RefUpdate } from '../../src/git/receive-pack';
import { platform } from '../../src/platform';
import type { Login, OpenVault } from '../../src/vault/types';
import type { Exchange } from '../broker/exchange';
import type { Wire } from '../broker/wire';

/** A push that deleted or overwrote refs, with the values that they had. */
export interface DestructivePush {
  time: string;
  launcher: string;
  origin: string;
  /** The repository's path on its host, as git spelled it. */
  path: string;
  login?: Login;
  /** The clone that sent it, which may still have the old commits. */
  cwd: string;
  updates: RefUpdate[];
}

const NOTE = 'destructive-pushes';
const KEPT = 50;

/** Newest first. */
export function destructivePushes(vault: OpenVault): DestructivePush[] {
  return vault.note<DestructivePush[]>(NOTE) ?? [];
}

export function keepPushes(vault: OpenVault, pushes: DestructivePush[]): void {
  vault.setNote(NOTE, pushes.slice(0, KEPT));
}

/** Called before the push is sent, so that no crash can lose the old values. */
export function rememberPush({ agent, run, origin, path, pid }: Exchange, wire: Wire, login?: Login): void {
  if (wire.class !== 'destructive' || !wire.push) return;
  const { vault } = agent.store;
  const push: DestructivePush = {
    time: new Date().toISOString(),
    launcher: run.request.call.caller.launcher.key,
    origin: origin.origin,
    path: path.slice(0, path.lastIndexOf('/')),
    login,
    cwd: platform.image(pid).cwd ?? run.request.call.cwd,
    updates: wire.push.updates.filter(({ from, to }) => from && from !== to),
  };
  keepPushes(vault, [push, ...destructivePushes(vault)]);
}
