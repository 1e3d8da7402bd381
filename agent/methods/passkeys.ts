import { CwError } from '../../src/diagnostics/error';
import type { PasskeyList, PasskeysApi } from '../../src/protocol/passkeys';
import type { Agent } from '../agent';
import type { Call, Topic } from '../call';
import { passkeysOf, savePasskeys } from '../gate/passkeys';
import { administrativeRequest, authorize, isPersonsOwnCommand, record, recordRefusal } from '../pipeline';
import { type Check, flag, none, shape, text } from './checks';
import { answerCard } from './gate';
import { CORE_CHECKS } from './params';
import { BY_PASSPHRASE, openWithPassphrase } from './vault';

const MAX_NAME_LENGTH = 60;
const MAX_PASSKEYS = 20;

const ceremonies = () => import('../console/webauthn');

function listOf(agent: Agent): PasskeyList {
  const { strict, keys } = agent.store.vault && passkeysOf(agent);
  return { strict, passkeys: keys.map(({ id, name, addedAt }) => ({ id, name, addedAt })) };
}

const notThePerson = (): CwError => new CwError('CW_POLICY', 'only the person can use or reset a passkey');

function assertPerson(call: Call): void {
  if (!isPersonsOwnCommand(call)) throw notThePerson();
}

function assertRoomFor(agent: Agent, name: string): void {
  const { keys } = passkeysOf(agent);
  if (keys.length >= MAX_PASSKEYS)
    throw new CwError('CW_LIMIT', `there may be ${MAX_PASSKEYS} passkeys`, 'Remove one.');
  if (name.trim() === '' || name.length > MAX_NAME_LENGTH || keys.some((key) => key.name === name)) {
    const fix = `Give it a name of its own, of at most ${MAX_NAME_LENGTH} characters.`;
    throw new CwError('CW_USAGE', 'the name is empty, too long or taken', fix);
  }
}

function permit(call: Call, args: string[], why: string, loosens = true): Promise<unknown> {
  return authorize({ ...administrativeRequest(call, ['passkey', ...args], why), loosens });
}

const object: Check = (value) => typeof value === 'object' && value !== null;
const cardAnswer: Check = (value) => CORE_CHECKS.answer(value) && text((value as { digest?: unknown }).digest);

export const topic: Topic<keyof PasskeysApi> = {
  methods: {
    'passkeys.list': ({ agent }) => listOf(agent),

    async 'passkeys.begin'(call, { name }) {
      assertPerson(call);
      assertRoomFor(call.agent, name);
      return (await ceremonies()).creationOptions(call.agent);
    },

    /** A second passkey is approved with the first. */
    async 'passkeys.add'(call, { name, response }) {
      const { agent } = call;
      assertPerson(call);
      assertRoomFor(agent, name);
      const key = await (await ceremonies()).verifyCreation(agent, response);
      await permit(call, ['add', name], 'registers a passkey that can approve anything');
      const held = passkeysOf(agent);
      savePasskeys(agent, { ...held, keys: [...held.keys, { ...key, name, addedAt: new Date().toISOString() }] });
      agent.gate.forgetUnsigned(false);
      return listOf(agent);
    },

    async 'passkeys.remove'(call, { id }) {
      const key = passkeysOf(call.agent).keys.find((each) => each.id === id);
      if (!key) throw new CwError('CW_USAGE', 'there is no such passkey', 'See `cw passkey`.');
      await permit(call, ['remove', key.name], 'removes a passkey');
      const held = passkeysOf(call.agent);
      savePasskeys(call.agent, { ...held, keys: held.keys.filter((each) => each.id !== id) });
      return listOf(call.agent);
    },

    async 'passkeys.strict'(call, { strict }) {
      const { agent } = call;
      if (passkeysOf(agent).keys.length === 0)
        throw new CwError('CW_USAGE', 'there is no passkey', 'Add one in `cw vault`, under Secret Gates.');
      const why = strict ? 'makes every approval need a passkey' : 'lets most approvals do without a passkey';
      await permit(call, ['strict', strict ? 'on' : 'off'], why, !strict);
      savePasskeys(agent, { ...passkeysOf(agent), strict });
      if (strict) agent.gate.forgetUnsigned(true);
      return listOf(agent);
    },

    async 'passkeys.reset'(call, { passphrase }) {
      const { agent } = call;
      const request = administrativeRequest(call, ['passkey', 'reset'], 'removes every passkey');
      if (!isPersonsOwnCommand(call)) throw recordRefusal(request, { by: 'policy' }, notThePerson());
      await openWithPassphrase(request, passphrase);
      record(request, BY_PASSPHRASE);
      const removed = passkeysOf(agent).keys.length;
      savePasskeys(agent, { strict: false, keys: [] });
      return { removed };
    },

    async 'passkeys.challenge'(call, signed) {
      assertPerson(call);
      return (await ceremonies()).requestOptions(call.agent, signed);
    },

    async 'passkeys.answer'(call, { response, ...signed }) {
      assertPerson(call);
      return answerCard(call, signed, await (await ceremonies()).verifySignature(call.agent, signed, response));
    },
  },
  checks: {
    'passkeys.list': none,
    'passkeys.begin': shape({ name: text }),
    'passkeys.add': shape({ name: text, response: object }),
    'passkeys.remove': shape({ id: text }),
    'passkeys.strict': shape({ strict: flag }),
    'passkeys.reset': shape({ passphrase: text }),
    'passkeys.challenge': cardAnswer,
    'passkeys.answer': (value) => {
      const { response, ...signed } = value as { response?: unknown };
      return object(response) && cardAnswer(signed);
    },
  },
};
