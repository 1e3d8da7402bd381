import { attempt, CwError, toCwError } from '../../src/diagnostics/error';
import type { Restored } from '../../src/backup/contents';
import type { None } from '../../src/protocol/method';
import { keyFromSecret, keyFromSystem, keyringSlot, newRecoveryCode, secretSlot } from '../../src/vault/slots';
import type { Call, Handlers } from '../call';
import { stop } from '../lifecycle';
import { administrativeRequest, authorize, record, recordRefusal, type Request } from '../pipeline';
import { isAgent } from '../identity/launchers';
import { withKeyringWait } from './keyring-wait';

/** No card is offered: whoever chooses or is shown a key to the vault can read all of it, for good. */
export function refuseHarness({ caller }: Call, action: string): void {
  if (!isAgent(caller.launcher)) return;
  const fix = 'Ask the person to do this in their own terminal. Do not work around the gate.';
  throw new CwError('CW_POLICY', `an AI harness cannot ${action}`, fix);
}

/** Lets the person, or a launcher that they approve, handle a key to the vault. */
export async function permitKeyHandling(call: Call, args: string[], why: string, action: string): Promise<void> {
  const request = administrativeRequest(call, args, why, true);
  try {
    refuseHarness(call, action);
  } catch (error) {
    recordRefusal(request, { by: 'policy' }, toCwError(error));
    throw error;
  }
  await authorize(request);
}

/** The audit row of a change that `openWithPassphrase` let through. */
export const BY_PASSPHRASE = {
  by: 'person',
  decision: 'allow',
  why: 'the passphrase or recovery code was given',
} as const;

/** Takes the recovery code too. A wrong guess is audited. */
export async function openWithPassphrase(request: Request, passphrase: string): Promise<void> {
  const { store } = request.call.agent;
  try {
    store.open(await keyFromSecret(store.slots, passphrase));
  } catch (error) {
    throw toCwError(error).code === 'CW_PASSPHRASE'
      ? recordRefusal(request, { by: 'policy' }, toCwError(error))
      : error;
  }
}

export function assertPassphrase(passphrase: string | undefined): void {
  if (passphrase === '')
    throw new CwError('CW_USAGE', 'the passphrase is empty', 'Give one of at least one character.');
}

/** Returns the recovery code. */
export async function createVault(call: Call, passphrase: string | undefined, content?: Restored): Promise<string> {
  const { agent, env } = call;
  refuseHarness(call, 'make the vault, since it would know the passphrase');
  assertPassphrase(passphrase);
  const recoveryCode = newRecoveryCode();
  await agent.store.create(
    async (key) => [
      passphrase === undefined
        ? await keyringSlot(agent.desktop.keyringFor(env), key)
        : await secretSlot('passphrase', passphrase, key),
      await secretSlot('recovery', recoveryCode, key),
    ],
    content?.records,
    content?.policy,
  );
  return recoveryCode;
}

async function openVault(request: Request, passphrase: string | undefined): Promise<void> {
  const { agent, env, caller } = request.call;
  const { store } = agent;
  if (passphrase !== undefined) await openWithPassphrase(request, passphrase);
  else if (!store.unlocked) {
    const key = await keyFromSystem(store.slots, agent.desktop.keyringFor(env));
    const wasLockedByPerson = store.isLockedByPerson;
    store.open(key);
    // Anyone can make the keyring answer, so undoing `cw lock` takes a terminal, by the policy that is sealed.
    const isTerminal =
      caller.launcher.kind === 'terminal' && agent.launchers.kindOf(caller.launcher.key) === 'terminal';
    if (wasLockedByPerson && !isTerminal) {
      store.lock();
      throw new CwError('CW_KEYRING', 'only an enrolled terminal can undo `cw lock` without the passphrase');
    }
  }
  store.confirmUnlock();
}

function lockVault(call: Call): None {
  const { store, gate, desktop, broker } = call.agent;
  if (store.state === 'absent') return {};
  attempt(() => desktop.save());
  const request = administrativeRequest(call, ['lock'], 'locked the vault');
  attempt(() => record(request, { by: 'policy', decision: 'allow', why: request.inspection.why }));
  gate.clear(new CwError('CW_LOCKED', 'the vault was locked while this command waited'));
  broker.authority.forget();
  store.lock();
  return {};
}

function stopAgent({ agent }: Call): None {
  void stop(agent);
  return {};
}

export const vaultMethods: Handlers<'unlock' | 'lock' | 'stop'> = {
  async unlock(call, { passphrase }) {
    const { store, desktop } = call.agent;
    const created = store.state === 'absent';
    const request = administrativeRequest(call, ['unlock'], created ? 'made the vault' : 'opened the vault');
    const recoveryCode = await (created ? createVault(call, passphrase) : openVault(request, passphrase));
    // The vault is open by now, and a new one's recovery code must be shown, even if the disk is full.
    attempt(() => record(request, { by: 'person', decision: 'allow', why: request.inspection.why }));
    if (passphrase === undefined && (created || call.caller.launcher.kind === 'terminal'))
      await desktop.rememberSessionBus(call.env);
    return { created, slots: store.slots.map(({ kind }) => kind), ...(recoveryCode && { recoveryCode }) };
  },

  // Anyone may lock or stop: both only take away.
  lock: withKeyringWait(() => 'none', lockVault),
  stop: withKeyringWait(() => 'none', stopAgent),
};
