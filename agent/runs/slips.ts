import type { Inspection } from '../../src/classify/inspect';
import { decisionFor, isPersonsOwnCommand, type Request } from '../pipeline';

/**
 * The person's typing slip, such as `git stauts`, is not worth a card: the tool only has to say what it has instead.
 * It runs as a `local` command, so it gets no more than a read if it is real after all.
 */
export async function excuseSlip(request: Request): Promise<Inspection> {
  const { call, inspection } = request;
  if (!call.caller.chain[0].inForeground || !isPersonsOwnCommand(call)) return inspection;
  const { effect, rule } = (await decisionFor(request)).decision;
  return effect === 'ask' && !rule ? { ...inspection, class: 'local', why: 'is misspelt' } : inspection;
}
