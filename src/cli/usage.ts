import { stripVTControlCharacters } from 'node:util';
import type { Config } from '@oclif/core';
import { normalizeArgv } from '@oclif/core/help';
import { distance } from 'fastest-levenshtein';
import { CwError } from '../diagnostics/error';

const TOP_LEVEL_FLAGS = ['--help', '-h', '--version'];
/** What people type from habit with other tools. */
const HABITS = new Map(
  Object.entries({
    setup: 'init install start login',
    doctor: 'status check',
    audit: 'log logs history',
    secrets: 'list ls secret',
    save: 'add set',
    read: 'get show',
    delete: 'rm remove',
    inject: 'exec',
    vault: 'console ui open',
    try: 'demo tour',
  }).flatMap(([command, words]) => words.split(' ').map((word) => [word, command])),
);
/** They hand what follows `--` to another program. */
const WITH_DASHES: Record<string, string> = {
  explain: 'cw explain -- git push --force',
  run: 'cw run claude -- --resume',
};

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
  const typed = id.split(':');
  const commands = config.topics.map(({ name }) => spaced(name));
  const nearest = HABITS.get(typed[0] ?? '') ?? nearestCommand(typed, commands);
  const suggestion = nearest ? `Did you mean \`cw ${nearest}\`? ` : '';
  throw new CwError('CW_USAGE', `\`cw ${spaced(id)}\` is not a command`, `${suggestion}\`cw --help\` lists them all.`);
}

function flagHint(flag: string, commandId: string, known: string[]): string {
  const typed = flag.replace(/^-+/, '');
  const nearest = known.find((name) => name.startsWith(typed) && typed.length > 2) ?? nearestCommand([typed], known);
  if (known.includes('without-flag')) return `If it is the tool's flag, write --flag ${typed}. `;
  if (nearest) return `Did you mean --${nearest}? `;
  const example = WITH_DASHES[commandId];
  return example ? `Another program's flags go after --, as in \`${example}\`. ` : '';
}

/** Words oclif's complaint about a command line, which runs over several lines, as one. */
export function toUsageError(error: Error, commandId: string, flags: string[]): CwError {
  const command = `\`cw ${spaced(commandId)}\``;
  const complaint = stripVTControlCharacters(error.message)
    .replace(/\s*See more help with --help$|^The following errors? occurred:|\n\nNote: [^]*/g, '')
    .trim();
  // What follows an = may be a secret.
  const unknown = /^Nonexistent flags?: ([^,=]+)/.exec(complaint)?.[1];
  const message = complaint
    .replace(/^Missing \d+ required args?:\n[^]*/, (text) => {
      const missing = [...text.matchAll(/\n\s*(\S+) +(.)(.*)/g)];
      const phrases = missing.map(
        ([, name = '', first = '', rest]) => `${name.toUpperCase()}: ${first.toLowerCase()}${rest}`,
      );
      return `${command} needs ${phrases.join('; and ')}`;
    })
    .replace(/Missing required flag /g, `${command} needs --`)
    .replace(/^Nonexistent flag[^]*/, () => `${command} has no flag ${unknown}`)
    .replace(/\s*\n\s*/g, '; ');
  const lead = unknown ? flagHint(unknown, commandId, flags) : '';
  return new CwError('CW_USAGE', message, `${lead}See \`cw ${spaced(commandId)} --help\`.`);
}
