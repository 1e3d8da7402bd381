import { isDeepStrictEqual } from 'node:util';
import { mayChangeDefaultBranch } from './decide';
import type { Question } from './types';

/** Whether "Allow for session" on the card for `granted` also lets `asked` through. */
export function sessionCovers(granted: Question, asked: Question): boolean {
  const { host, repo } = granted.target;
  if (asked.launcher !== granted.launcher || asked.target.host !== host || asked.target.repo !== repo) return false;
  const sameCommand = asked.tool === granted.tool && isDeepStrictEqual(asked.command, granted.command);
  if (granted.class === 'unknown') return asked.class === 'unknown' && sameCommand;
  if (asked.class !== 'read' && !(asked.class === 'write' && granted.class === 'write')) return false;
  if (repo === undefined) return sameCommand;
  return asked.class === 'read' || !mayChangeDefaultBranch(asked.target) || mayChangeDefaultBranch(granted.target);
}

/** What that answer would cover, in words. Null where it is never offered. */
export function describeSession({ class: commandClass, tool, command, target }: Question): string | null {
  const name = `\`${[tool, ...command].join(' ')}\``;
  const place = [target.host, target.repo].filter(Boolean).join('/');
  if (commandClass === 'unknown') return command.length > 0 ? `${name} with any arguments` : null;
  if (commandClass !== 'read' && commandClass !== 'write') return null;
  const verbs = commandClass === 'read' ? 'reads' : 'reads and writes';
  if (target.repo === undefined) return `${verbs} by ${name}${place && ` on ${place}`}`;
  if (commandClass === 'read') return `${verbs} in ${place}`;
  return `${verbs} in ${place}, ${mayChangeDefaultBranch(target) ? 'including' : 'but not'} its default branch`;
}
