// PowerShell's cmdlets as the Unix programs that do the same, which is how the rest of the hook knows them.
import { UNTOLD } from './untold';

/** Each gets the values of a parameter, by its name in lower case. */
type Translate = (get: (name: string) => string[]) => string[];

interface Cmdlet {
  names: RegExp;
  /** What words without a name are, in order. */
  positions: string[];
  as: Translate;
}

const SWITCH =
  /^(raw|force|recurse|wait|quiet|list|simplematch|casesensitive|allmatches|notmatch|nonewwindow|passthru|whatif|verbose|asbytestream)$/;
const ALIASES: Record<string, string> = { literalpath: 'path', lp: 'path', args: 'argumentlist', dest: 'destination' };

const CMDLETS: Cmdlet[] = [
  {
    names: /^(get-content|gc|format-hex|import-csv)$/i,
    positions: ['path'],
    as: (get) => ['cat', ...get('path')],
  },
  {
    names: /^(copy-item|cpi)$/i,
    positions: ['path', 'destination'],
    as: (get) => ['cp', ...get('path'), get('destination')[0] ?? '.'],
  },
  {
    names: /^(select-string|sls)$/i,
    positions: ['pattern', 'path'],
    as: (get) => ['grep', ...(get('quiet').length > 0 ? ['-q'] : []), 'pattern', ...get('path')],
  },
  {
    names: /^(set-location|sl|push-location)$/i,
    positions: ['path'],
    as: (get) => ['cd', ...get('path')],
  },
  {
    names: /^(start-process|saps|start)$/i,
    positions: ['filepath', 'argumentlist'],
    // It joins its list with spaces, and the program splits that again.
    as: (get) => [
      ...(get('workingdirectory').length > 0 ? ['env', '-C', ...get('workingdirectory')] : []),
      ...get('filepath'),
      ...(
        get('argumentlist')
          .join(' ')
          .match(/(?:[^\s"]|"[^"]*")+/g) ?? []
      ).map((word) => word.replaceAll('"', '')),
    ],
  },
];
/** These are cmd's words too, and take their operands as they come. */
const RENAMED: [RegExp, string][] = [
  [/^(type|cat)$/i, 'cat'],
  [/^copy$/i, 'cp'],
  [/^findstr$/i, 'grep'],
  [/^(cd|chdir)$/i, 'cd'],
  [/^pop-location$/i, 'popd'],
];

/** Each parameter's values. `a, b` is one list. */
function parametersOf(args: string[], positions: string[]): (name: string) => string[] {
  const named = new Map<string, string[]>();
  const bare: string[][] = [];
  let open: string[] | undefined;
  for (const arg of args) {
    const [, given, value = arg] = (open ? undefined : /^-([a-z]+)(?::|$)(.*)/is.exec(arg)) ?? [];
    const name = given && (ALIASES[given.toLowerCase()] ?? given.toLowerCase());
    const list = open ?? [];
    if (name) named.set(name, SWITCH.test(name) ? ['true'] : list);
    else if (!open) bare.push(list);
    list.push(...value.split(',').filter(Boolean));
    open = value.endsWith(',') || (name && !value && !SWITCH.test(name)) ? list : undefined;
  }
  const unnamed = positions.filter((name) => !named.has(name));
  return (name) => named.get(name) ?? bare[unnamed.indexOf(name)] ?? [];
}

export function asUnix(name: string, args: string[]): string[] {
  const cmdlet = CMDLETS.find(({ names }) => names.test(name));
  if (cmdlet) return cmdlet.as(parametersOf(args, cmdlet.positions));
  const renamed = RENAMED.find(([names]) => names.test(name))?.[1];
  return renamed ? [renamed, ...args.filter((arg) => !/^\/[a-z]$/i.test(arg))] : [name, ...args];
}

/** What a command gives as its value, where reading it tells. */
export function valueOf(name: string, args: string[]): string {
  if (!/^join-path$/i.test(name)) return UNTOLD;
  const parts = ['path', 'childpath', 'additionalchildpath'];
  return parts.flatMap(parametersOf(args, parts)).join('/');
}
