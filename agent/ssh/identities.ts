import { createPrivateKey } from 'node:crypto';
import { attempt } from '../../src/diagnostics/error';
import { steadyNow } from '../../src/gate/clock';
import { heldKeys } from '../../src/ssh/held-keys';
import type { PrivateKey } from '../../src/ssh/key-file';
import { signWith } from '../../src/ssh/keys';
import { Reader, strings } from '../../src/ssh/wire';
import type { OpenVault } from '../../src/vault/types';
import type { Client } from './client';
import { FAILURE, MESSAGE, SUCCESS } from './protocol';
import { agentsBehind, askAgent } from './upstream';

export interface Identity {
  blob: Buffer;
  comment: string;
  /** Gives the whole answer. `request` is the client's message. */
  sign(data: Buffer, flags: number, request: Buffer): Buffer | Promise<Buffer>;
}

const LISTING_MS = 5000;
/** Another agent may wait for a touch or a PIN. */
const SIGNING_MS = 100_000;
const LIFETIME = 1;
/** How many fields a private key has between its type and its comment. */
const FIELDS: [type: RegExp, count: number][] = [
  [/^ssh-ed25519$/, 2],
  [/^ssh-rsa$/, 6],
  [/^ecdsa-sha2-nistp\d+$/, 3],
];

/** Keys from `ssh-add`. They are kept by the open vault, so that `cw lock` ends them. */
const added = new WeakMap<OpenVault, (PrivateKey & { until: number })[]>();
const addedTo = (vault: OpenVault) => (added.get(vault) ?? []).filter(({ until }) => until > steadyNow());

function ownIdentities(vault: OpenVault): Identity[] {
  const signed = (signature: Buffer): Buffer => Buffer.concat([Buffer.of(MESSAGE.signed), strings(signature)]);
  const held = heldKeys(vault).map(({ blob, comment, pkcs8 }) => ({
    blob: Buffer.from(blob, 'base64'),
    comment,
    open: () => createPrivateKey({ key: Buffer.from(pkcs8, 'base64'), format: 'der', type: 'pkcs8' }),
  }));
  return [...held, ...addedTo(vault).map((each) => ({ ...each, open: () => each.key }))].map(
    ({ blob, comment, open }) => ({
      blob,
      comment,
      sign: (data, flags) => signed(signWith(open(), data, flags)),
    }),
  );
}

async function identitiesAt(path: string, client: Client): Promise<Identity[]> {
  const fields = new Reader(await askAgent(path, client, Buffer.of(MESSAGE.list), LISTING_MS));
  const sign: Identity['sign'] = (_data, _flags, request) => askAgent(path, client, request, SIGNING_MS);
  const found: Identity[] = [];
  attempt(() => {
    const count = fields.byte() === MESSAGE.listed ? fields.number() : 0;
    while (found.length < count) found.push({ blob: fields.bytes(), comment: fields.text(), sign });
  });
  return found;
}

export async function identitiesFor(client: Client): Promise<Identity[]> {
  const vault = client.call.agent.store.unlocked;
  const behind = await Promise.all(agentsBehind(client).map((path) => identitiesAt(path, client)));
  const all = [...(vault ? ownIdentities(vault) : []), ...behind.flat()];
  return all.filter(({ blob }, index) => all.findIndex((other) => other.blob.equals(blob)) === index);
}

export async function identityWith(blob: Buffer, client: Client): Promise<Identity | undefined> {
  const vault = client.call.agent.store.unlocked;
  const isIt = (identity: Identity): boolean => identity.blob.equals(blob);
  return (vault && ownIdentities(vault).find(isIt)) ?? (await identitiesFor(client)).find(isIt);
}

/** False for a key, or a limit on it, that only another agent can keep. */
async function add(vault: OpenVault, body: Buffer): Promise<boolean> {
  const fields = new Reader(body);
  const type = fields.text();
  const count = FIELDS.find(([pattern]) => pattern.test(type))?.[1];
  if (count === undefined) return false;
  for (let read = 0; read <= count; read++) fields.bytes();
  const { taken } = fields;
  const seconds = fields.isDone ? Infinity : fields.byte() === LIFETIME && fields.number();
  const key = seconds && fields.isDone && (await import('../../src/ssh/key-file')).openAddedKey(taken);
  if (!key) return false;
  const others = addedTo(vault).filter(({ blob }) => !blob.equals(key.blob));
  added.set(vault, [...others, { ...key, until: steadyNow() + seconds * 1000 }]);
  return true;
}

/** What `ssh-add` does beside listing. The vault's keys stay, whatever is removed. */
export async function changeIdentities(client: Client, message: Buffer): Promise<Buffer> {
  const { vault } = client.call.agent.store;
  const [type, body] = [message[0], message.subarray(1)];
  if ((type === MESSAGE.add || type === MESSAGE.addConstrained) && (await add(vault, body))) return SUCCESS;
  // The agent behind would say that it is locked, while these keys went on signing.
  if (type === MESSAGE.lock && ownIdentities(vault).length > 0) return FAILURE;
  const before = addedTo(vault);
  if (type === MESSAGE.removeAll) added.delete(vault);
  if (type === MESSAGE.remove)
    added.set(
      vault,
      before.filter(({ blob }) => !strings(blob).equals(body)),
    );
  const isDone = type === MESSAGE.removeAll || addedTo(vault).length < before.length;
  const [behind] = agentsBehind(client);
  const answer = behind ? await askAgent(behind, client, message, SIGNING_MS) : FAILURE;
  return isDone ? SUCCESS : answer;
}
