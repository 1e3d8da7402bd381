import { CwError } from '../../src/diagnostics/error';
import type { Card } from '../../src/gate/types';
import type { Api } from '../../src/protocol/api';
import type { Call, Handlers } from '../call';
import { administrativeRequest, isPersonsOwnCommand, record, recordRefusal } from '../pipeline';

/** Asking for permission to answer would only make another card, so anyone but the person is refused outright. */
function assertMayAnswer(call: Call, args: string[], id: string | undefined): void {
  const { agent, caller } = call;
  if (agent.store.obstacle) throw agent.store.obstacle;
  const isShimsOwnCard = caller.launcher.kind === 'terminal' && agent.gate.isWaiting(caller.chain[1]?.pid, id);
  if (isShimsOwnCard || isPersonsOwnCommand(call)) return;
  const fix = 'Ask the person to answer it in their own terminal. Do not work around the gate.';
  const refusal = new CwError('CW_POLICY', 'only the person, in an enrolled terminal, can answer a card', fix);
  throw recordRefusal(administrativeRequest(call, args, ''), { by: 'policy' }, refusal);
}

/** `signer` names the passkey that signed this answer. */
export function answerCard(call: Call, { id, digest, answer }: Api['answer']['params'], signer?: string): Card {
  const args = [answer.choice === 'deny' ? 'deny' : 'approve', id];
  assertMayAnswer(call, args, id);
  const card = call.agent.gate.answer(id, answer, digest, signer);
  // A waiting command's own row tells of the answer.
  if (card.state === 'approvable') {
    const why = `answered "${answer.choice}" for a command that had given up`;
    record(administrativeRequest(call, args, why), { by: 'person', decision: 'allow', why, request: id });
  }
  return card;
}

export const gateMethods: Handlers<'requests' | 'answer' | 'watch'> = {
  requests: ({ agent }) => agent.gate.wholeCards(),

  answer: (call, given) => answerCard(call, given),

  async watch(call, { id }) {
    const { gate } = call.agent;
    const shown = () => gate.cards().filter((card) => card.id === (id ?? card.id));
    if (id !== undefined && shown().length === 0) return {};
    assertMayAnswer(call, ['gate'], id);
    await new Promise<void>((resolve) => {
      const waited = shown()[0]?.state === 'waiting';
      const notify = (): void => {
        // A shim that gave up waits for its card to close.
        const cards = shown().filter(({ state }) => id === undefined || !waited || state === 'waiting');
        call.emit({ cards });
        if (id !== undefined && cards.length === 0) end();
      };
      const unwatch = gate.surfaces.watch(notify, id === undefined);
      const end = (): void => (unwatch(), resolve());
      void call.closed.then(end);
      notify();
    });
    return {};
  },
};
