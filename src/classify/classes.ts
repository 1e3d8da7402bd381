import type { CommandClass } from './types';

export interface Verdict {
  class: CommandClass;
  why: string;
}

/** `unknown` ranks above `write` because an approved unknown run may write. */
const LAX_TO_STRICT: CommandClass[] = ['local', 'read', 'write', 'unknown', 'destructive', 'reveal'];

/** On a tie, the first. */
export function stricter<T extends Verdict>(first: T, second: T): T {
  return LAX_TO_STRICT.indexOf(second.class) > LAX_TO_STRICT.indexOf(first.class) ? second : first;
}

export const PLAIN_WHY: Record<CommandClass, string> = {
  local: 'needs no credential and reaches no service',
  read: 'changes nothing remote',
  write: 'changes remote state',
  destructive: 'deletes or overwrites remote state',
  reveal: 'prints, mints or hands on a credential',
  unknown: 'what it does cannot be told',
};

/** TRACE is no read: its answer is the request, with the credential in it. */
export function classOfMethod(method: string): 'read' | 'write' | 'destructive' {
  return /^(GET|HEAD|OPTIONS)$/.test(method) ? 'read' : method === 'DELETE' ? 'destructive' : 'write';
}
