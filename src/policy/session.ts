import { isDeepStrictEqual } from 'node:util';
import { PLACE_FIELDS, type Target } from '../classify/types';
import { mayChangeDefaultBranch } from './decide';
import type { Question } from './types';

/** Whether "Allow for session" on the card for `granted` also lets `asked` through. */
export function sessionCovers(granted: Question, asked: Question): boolean {
  const { repo } = granted.target;
  const samePlace = PLACE_FIELDS.every((field) => field === 'path' || asked.target[field] === granted.target[field]);
  if (asked.launcher !== granted.launcher || !samePlace) return false;
  if (secretsOf(asked.target).some((id) => !secretsOf(granted.target).includes(id))) return false;
  const sameCommand = asked.tool === granted.tool && isDeepStrictEqual(asked.command, granted.command);
  if (granted.class === 'unknown') return asked.class === 'unknown' && sameCommand;
  if (asked.class !== 'read' && !(asked.class === 'write' && granted.class === 'write')) return false;
  if (repo === undefined) return coversWholeTool(granted.target) ? asked.tool === granted.tool : sameCommand;
  return asked.class === 'read' || !mayChangeDefaultBranch(asked.target) || mayChangeDefaultBranch(granted.target);
}

function secretsOf({ secretIds, secrets = [] }: Target): string[] {
  return secretIds ?? secrets;
}

/** A profile, a context or an API host bounds a session as a repository does. */
function coversWholeTool({ profile, context, path }: Target): boolean {
  return (profile ?? context ?? path) !== undefined;
}

/** What that answer would cover, in words. Null where it is never offered. */
export function describeSession({ class: commandClass, tool, command, target }: Question): string | null {
  const name = `\`${[tool, ...command].join(' ')}\``;
  const place = [target.host, target.repo].filter(Boolean).join('/');
  if (tool === 'inject') {
    return `this same command with ${target.secrets?.join(', ')}${target.script ? ', while its script is unchanged' : ''}`;
  }
  if (commandClass === 'unknown') return command.length > 0 ? `${name} with any arguments` : null;
  if (commandClass !== 'read' && commandClass !== 'write') return null;
  const verbs = commandClass === 'read' ? 'reads' : 'reads and writes';
  if (target.repo === undefined && coversWholeTool(target)) {
    return `${verbs} by ${tool} in ${target.context ?? target.profile ?? place}`;
  }
  if (target.repo === undefined) return `${verbs} by ${name}${place && ` on ${place}`}`;
  if (commandClass === 'read') return `${verbs} in ${place}`;
  return `${verbs} in ${place}, ${mayChangeDefaultBranch(target) ? 'including' : 'but not'} its default branch`;
}
