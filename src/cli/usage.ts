import { stripVTControlCharacters } from 'node:util';
import type { Config } from '@oclif/core';
import { normalizeArgv } from '@oclif/core/help';
import { distance } from 'fastest-levenshtein';
import { CwError, toCwError } from '../diagnostics/error';

const TOP_LEVEL_FLAGS = ['--help', '-h', '--version'];

export function spaced(id: string): string {
  return id.replaceAll(':', ' ');
}

/** The command that the typed words most likely meant. `enroll` finds `policy enroll`; nonsense finds none. */
export function nearestCommand(typed: string[], commands: string[]): string | undefined {
  const scored = commands.flatMap((command) => {
    const words = command.split(' ');
    return [words, words.slice(-1)].map((spelling) => {
      const guess = typed.slice(0, spelling.length).join(' ').toLowerCase();
      const slips = distance(guess, spelling.join(' '));
      // Among equals, the command that accounts for more of what was typed.
      return {
        command,
        slips,
        rank: slips - spelling.length * 3 + (spelling === words ? 0 : 0.5),
        length: guess.length,
      };
    });
  });
  return scored.filter(({ slips, length }) => slips <= Math.min(2, length / 2)).sort((a, b) => a.rank - b.rank)[0]
    ?.command;
}

export function assertKnownCommand(config: Config, argv: string[]): void {
  const [id] = normalizeArgv(config, [...argv]);
  if (id === undefined || TOP_LEVEL_FLAGS.includes(id) || config.findCommand(id) || config.findTopic(id)) return;
  const nearest = nearestCommand(
    id.split(':'),
    config.topics.map(({ name }) => spaced(name)),
  );
  const suggestion = nearest ? `Did you mean \`cw ${nearest}\`? ` : '';
  throw new CwError('CW_USAGE', `\`cw ${spaced(id)}\` is not a command`, `${suggestion}\`cw --help\` lists them all.`);
}

/** Words oclif's complaint about a command line, which runs over several lines, as one. */
export function toUsageError(error: Error, commandId: string): CwError {
  const message = stripVTControlCharacters(error.message)
    .replace(/\s*See more help with --help$|^The following errors? occurred:|\n\nNote: [^]*/g, '')
    .trim()
    .replace(/:\n\s*/g, ': ')
    .replace(/\s*\n\s*/g, '; ')
    .replace(/ {2,}/g, ' - ');
  return new CwError('CW_USAGE', message, `See \`cw ${spaced(commandId)} --help\`.`);
}

/** What `await import()` loads is a bundle of its own, with its own copy of the class, so the shape decides. */
export function toReportedError(error: unknown): Pick<CwError, 'text' | 'exitStatus'> {
  return error instanceof Error && 'text' in error && 'exitStatus' in error ? (error as CwError) : toCwError(error);
}
