import type { Syntax } from './pack-format';

export interface Flag {
  name: string;
  takes: 'nothing' | 'value' | 'joined value';
  /** The tool prints something and exits as soon as it meets this flag. */
  exits: boolean;
  /** This spelling turns the flag off. */
  negated: boolean;
}

export interface FlagTable {
  /** By spelling, with its dashes. */
  spellings: Map<string, Flag>;
  /** Flags that are not listed cannot change the class. */
  open: boolean;
}

const TAKES: Record<string, Flag['takes']> = { '=': 'value', '=?': 'joined value' };

export function flagTable(specs: string, syntax: Syntax, inherited?: FlagTable): FlagTable {
  const words = specs.split(' ').filter(Boolean);
  const opposites: [string, Flag][] = [];
  const declared: [string, Flag][] = [];
  for (const spec of words.filter((word) => word !== '*')) {
    const [, list = '', suffix = ''] = /^(.*?)(=\??|!)?$/.exec(spec) ?? [];
    const names = list.split('|');
    const flag: Flag = {
      name: names[0] ?? '',
      takes: TAKES[suffix] ?? 'nothing',
      exits: suffix === '!',
      negated: false,
    };
    // Where the first name is a letter, pflag also takes it with two dashes.
    if (flag.name.length === 1 && syntax.placement === 'cobra') declared.push([`--${flag.name}`, flag]);
    // A name such as `delete+force` says what a short flag means, and is no spelling of its own.
    for (const name of names.filter((each) => !each.includes('+'))) {
      declared.push([name.length === 1 ? `-${name}` : `--${name}`, flag]);
      if (!syntax.negation || name.length === 1 || flag.exits) continue;
      const opposite: Flag = { ...flag, takes: 'nothing', negated: true };
      opposites.push([name.startsWith('no-') ? `--${name.slice(3)}` : `--no-${name}`, opposite]);
    }
  }
  return {
    spellings: new Map([...(inherited?.spellings ?? []), ...opposites, ...declared]),
    open: words.includes('*'),
  };
}

export function findLongFlag(table: FlagTable, typed: string, syntax: Syntax): Flag | undefined {
  const exact = table.spellings.get(typed);
  if (exact || !syntax.flagPrefixes) return exact;
  const [first, ...others] = [...table.spellings].filter(([name]) => name.startsWith(typed)).map(([, flag]) => flag);
  return others.every((flag) => flag.name === first?.name && flag.negated === first.negated) ? first : undefined;
}
