import type { RefUpdate } from '../../src/git/receive-pack';
import { platform } from '../../src/platform';
import type { Login, OpenVault } from '../../src/vault/types';
import type { Exchange } from '../broker/exchange';
import type { Wire } from '../broker/wire';
import type { Run } from '../runs/runs';

/** A push that deleted or overwrote refs, with the values that they had. */
export interface DestructivePush {
  time: string;
  launcher: string;
  /** `FOLDER_HOST` for a folder, and only the host for a push that is unseen. */
  origin: string;
  /** The repository's path on its host, as git spelled it. */
  path: string;
  login?: Login;
  /** The clone that sent it, which may still have the old commits. */
  cwd: string;
  updates: RefUpdate[];
  /** It went round the broker, so its old values are not known. */
  isUnseen?: boolean;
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

/** A row of unseen pushes counts as its last, so that it crowds out none that can be undone. */
export function addPush({ request: { call } }: Run, push: Omit<DestructivePush, 'time' | 'launcher'>): void {
  const { vault } = call.agent.store;
  const earlier = destructivePushes(vault);
  const added = { ...push, time: new Date().toISOString(), launcher: call.caller.launcher.key };
  keepPushes(vault, [added, ...earlier.slice(push.isUnseen && earlier[0]?.isUnseen ? 1 : 0)]);
}

/** Called before the push is sent, so that no crash can lose the old values. */
export function rememberPush({ run, origin, path, pid }: Exchange, wire: Wire, login?: Login): void {
  if (wire.class !== 'destructive' || !wire.push) return;
  addPush(run, {
    origin: origin.origin,
    path: path.slice(0, path.lastIndexOf('/')),
    login,
    cwd: platform.image(pid).cwd ?? run.request.call.cwd,
    updates: wire.push.updates.filter(({ from, to }) => from && from !== to),
  });
}
