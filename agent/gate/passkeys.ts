import { CwError } from '../../src/diagnostics/error';
import type { Answer, Card } from '../../src/gate/types';
import { assertKnownVersion } from '../../src/home/files';
import type { Agent } from '../agent';
import type { Request } from '../pipeline';

export interface Passkey {
  id: string;
  name: string;
  addedAt: string;
  /** COSE, in base64url. */
  publicKey: string;
  counter: number;
}

export interface Passkeys {
  /** Every approval needs a signature, and there are no sessions. */
  strict: boolean;
  keys: Passkey[];
}

const NOTE = 'passkeys';
const VERSION = 1;
/** A change made by these commands loosens policy, unless its request says that it does not. */
const POLICY_COMMANDS = ['policy', 'grant', 'me', 'passkey', 'audit', 'pack'];

export function passkeysOf({ store, paths }: Agent): Passkeys {
  const note = store.unlocked?.note<Passkeys & { version: number }>(NOTE);
  if (note) assertKnownVersion(paths.vault, note.version, VERSION);
  return note ?? { strict: false, keys: [] };
}

export function savePasskeys({ store }: Agent, { strict, keys }: Passkeys): void {
  store.vault.setNote(NOTE, { version: VERSION, strict: strict && keys.length > 0, keys });
}

/** Whether a change to policy or the vault needs a passkey, even when the person's own terminal asks for it. */
export function changeNeedsPasskey({ call, administrative, tool, args, inspection, loosens }: Request): boolean {
  const isLoosening = loosens ?? (tool === 'cw' && POLICY_COMMANDS.includes(args[0] ?? ''));
  const isGrave = isLoosening || inspection.class === 'reveal' || inspection.class === 'destructive';
  return Boolean(administrative) && isGrave && passkeysOf(call.agent).keys.length > 0;
}

/** "Always allow" saves a rule, which loosens policy. */
export function answerNeedsPasskey(request: Request, choice: Answer['choice']): boolean {
  const { strict, keys } = passkeysOf(request.call.agent);
  if (choice === 'deny' || keys.length === 0) return false;
  const isGrave = request.inspection.class === 'destructive' || request.inspection.class === 'reveal';
  return strict || isGrave || choice === 'always' || changeNeedsPasskey(request);
}

/** A card as it stands now, since passkeys can change while it waits. */
export function withPasskeyTerms(card: Card, request: Request): Card {
  if (!answerNeedsPasskey(request, 'once')) return card;
  return { ...card, passkey: true, session: null };
}

/** For a dialog, which cannot say that an answer was refused. */
export function withoutSignedAnswers(card: Card, request: Request): Card {
  return answerNeedsPasskey(request, 'always') ? { ...card, always: null } : card;
}

export function passkeyRefusal(id: string): CwError {
  return new CwError('CW_PASSKEY', `that answer to request ${id} needs your passkey, in \`cw vault\``);
}
