import type { ClassRule, CommandData, Pack } from '../classify/pack-format';
import type { CommandClass } from '../classify/types';
import type { HelpPage } from './help';

/** For a command's words. The first that matches counts, and what none matches is left `unknown`. */
const GUESSES: [RegExp, CommandClass][] = [
  [/^(help|version|completion)( |$)/, 'local'],
  [/(^| )(delete|destroy|purge|remove|rm|prune|revoke|clear|erase|transfer|unpublish)(-\S+)?$/, 'destructive'],
  [
    /token|secret|credential|password|variable|secure|(^|[ -])keys?( |$)|^(config|auth) (get|list|view|show)$/,
    'reveal',
  ],
  [
    /(^| )(list|ls|get|show|view|status|search|describe|diff|logs?|info|inspect|whoami|download|clone|checkout|pull|trace)$/,
    'read',
  ],
  [
    /(^| )(create|new|add|update|edit|set|push|publish|upload|merge|close|reopen|approve|comment|note|start|stop|restart|retry|cancel|fork|deploy|apply|(un)?subscribe)$/,
    'write',
  ],
];
const SHOWS_SECRET = /^(show|reveal|print|with)-(token|secret|password|key)/;
const DESTROYS = /^(force|prune|purge|(delete|remove)(-.+)?)$/;
const LOGINS: Record<string, CommandData> = {
  login: { class: 'reveal', flags: '*', why: 'obtains a new token', traits: ['login'] },
  logout: { class: 'write', flags: '*', why: 'removes a stored login', traits: ['login'] },
};

/** A first guess from a tool's help, for a person to correct. It has no `credential`, since help does not tell that. */
export function draftPack(tool: string, pages: HelpPage[]): Pack {
  const commands: Pack['commands'] = {};
  const examples: NonNullable<Pack['examples']> = { '--help': 'local' };
  const leaves = pages.filter((page) => page.path.length > 0 && page.commands.length === 0);
  for (const page of leaves.sort((one, other) => (one.path.join(' ') < other.path.join(' ') ? -1 : 1))) {
    const words = page.path.join(' ');
    const guess = GUESSES.find(([pattern]) => pattern.test(words))?.[1] ?? 'unknown';
    const verb = page.path.at(-1) ?? '';
    const entry = Object.hasOwn(LOGINS, verb) ? LOGINS[verb] : undefined;
    commands[[words, ...page.aliases].join('|')] = entry ?? entryOf(guess, page);
    if (!entry && guess !== 'unknown' && !Object.values(examples).includes(guess)) examples[words] = guess;
  }
  return {
    version: 1,
    tool,
    calls: [],
    syntax: { placement: 'cobra', switchValues: 'joined', helpFlags: ['-h', '--help'] },
    flags: 'version!',
    secretFlags: '(token|password|secret)$',
    ...(leaves.length === 0 && { main: { class: 'unknown' } }),
    commands,
    examples,
  };
}

function entryOf(guess: CommandClass, { flags }: HelpPage): string | CommandData {
  const names = flags.map((spec) => spec.replace(/[|=].*/, ''));
  const rules = names.flatMap((flag): ClassRule[] => {
    if (SHOWS_SECRET.test(flag) && guess !== 'reveal') return [{ flag, class: 'reveal', why: 'prints a secret' }];
    return DESTROYS.test(flag) && guess === 'write'
      ? [{ flag, class: 'destructive', why: 'deletes or overwrites' }]
      : [];
  });
  if (rules.length === 0) return `${guess} *`;
  // With every short flag listed, one that matters is found inside a cluster too.
  const listed = flags.filter((spec, index) => spec.includes('|') || rules.some(({ flag }) => flag === names[index]));
  return { class: guess, flags: ['*', ...listed].join(' '), rules };
}
