import { setTimeout as sleep } from 'node:timers/promises';
import { CwError } from '../diagnostics/error';
import type { Answer, Card } from '../gate/types';
import type { HomePaths } from '../home/paths';
import { call, callIfRunning } from './client';

/** All that the gate's screen needs of the agent. */
export interface GateLink {
  /** Reports the cards on each change. Ends when the one card asked for is settled. */
  watch(onCards: (cards: Card[]) => void, signal: AbortSignal): Promise<void>;
  answer(card: Card, answer: Answer): Promise<unknown>;
}

const HANDOVER_MS = 2000;

export function gateLink(paths: HomePaths, id: string | undefined): GateLink {
  const watch: GateLink['watch'] = async (onCards, signal) => {
    try {
      await call(paths, 'watch', { id }, (event) => 'cards' in event && onCards(event.cards), signal);
    } catch (error) {
      if (id !== undefined || (error as CwError).code !== 'CW_NO_AGENT') throw error;
      // An open gate outlives an upgrade, but does not bring back an agent that was stopped.
      await sleep(HANDOVER_MS, undefined, { signal });
      if (!(await callIfRunning(paths, 'status', {}))) {
        throw new CwError('CW_NO_AGENT', 'the agent is not running', 'Run `cw agent start`, then `cw gate` again.');
      }
      await watch(onCards, signal);
    }
  };
  return { watch, answer: ({ id, digest }, answer) => call(paths, 'answer', { id, digest, answer }) };
}
