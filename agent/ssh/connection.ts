import type { Socket } from 'node:net';
import { Reader, strings, uint32 } from '../../src/ssh/wire';
import type { Agent } from '../agent';
import { administrativeRequest, authorize } from '../pipeline';
import { type Client, clientOf } from './client';
import { changeIdentities, identitiesFor, identityWith } from './identities';
import { permitSignature } from './permit';
import { FAILURE, MESSAGE, messagesOf, purposeOf, SESSION_BIND, SUCCESS, verifiedBinding } from './protocol';

const MAX_HOPS = 16;
/** From adding a key to adding a smartcard with limits. */
const isChange = (type: number): boolean => type >= MESSAGE.add && type < MESSAGE.extension;

export async function serveSsh(agent: Agent, socket: Socket): Promise<void> {
  const client = await clientOf(agent, socket);
  if (!client) return void socket.destroy();
  for await (const message of messagesOf(socket)) {
    agent.callsInFlight++;
    // A refusal is in the audit log by now, and the protocol has only one way to say no.
    const answer = await answerTo(client, message).catch(() => FAILURE);
    agent.callsInFlight--;
    await new Promise((resolve) => socket.write(strings(answer), resolve));
  }
}

async function answerTo(client: Client, message: Buffer): Promise<Buffer> {
  const fields = new Reader(message);
  const type = fields.byte();
  if (type === MESSAGE.list) {
    const all = await identitiesFor(client);
    return Buffer.concat([
      Buffer.of(MESSAGE.listed),
      uint32(all.length),
      ...all.map(({ blob, comment }) => strings(blob, comment)),
    ]);
  }
  if (type === MESSAGE.sign) {
    const [blob, data, flags] = [fields.bytes(), fields.bytes(), fields.number()];
    if (!(await identityWith(blob, client))) return FAILURE;
    await permitSignature(client, purposeOf(data));
    // The vault may have been locked while a card waited.
    return (await identityWith(blob, client))?.sign(data, flags, message) ?? FAILURE;
  }
  if (type === MESSAGE.extension) {
    if (fields.text() !== SESSION_BIND) return FAILURE;
    // ssh forwards the connection even when the binding is refused.
    client.isForwarded ||= message.at(-1) !== 0;
    return bind(client, fields);
  }
  if (!isChange(type) || client.isForwarded) return FAILURE;
  // `AddKeysToAgent` in the person's git is no reason for a card.
  if (client.call.caller.launcher.kind !== 'terminal')
    await authorize(administrativeRequest(client.call, ['ssh-add'], 'changes the keys that the ssh agent holds'));
  return changeIdentities(client, message);
}

/** A connection that serves one login cannot go on to serve another. */
function bind({ bindings }: Client, fields: Reader): Buffer {
  const binding = verifiedBinding(fields);
  if (!binding || bindings.length === MAX_HOPS || bindings.at(-1)?.forwards === false) return FAILURE;
  bindings.push(binding);
  return SUCCESS;
}
