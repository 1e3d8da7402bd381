import type { Step } from './shell-line';

/** A tmux command that types into a pane. */
export interface Typing {
  /** The flags that choose its server. */
  server: string[];
  target?: string;
  step: Step;
}

const TYPES = /^(send(-k(e(ys?)?)?|-prefix)?|pa(ste(-b(uffer)?|b)?)?|pipep|pipe-pane)$/;
const CREATES = /^new(-s(ession)?)?$/;

/** The value of a flag that stands alone, ends a cluster or is joined to its value. */
function flagValue(words: string[], letter: string): string | undefined {
  const flag = new RegExp(`^-[a-zA-Z2]*?${letter}(.*)$`, 's');
  const at = words.findIndex((word) => flag.test(word));
  return at < 0 ? undefined : flag.exec(words[at] ?? '')?.[1] || words[at + 1];
}

function commandsOf(args: string[]): { server: string[]; commands: string[][] } {
  const start = args.findIndex((arg, index) => !arg.startsWith('-') && !/^-\w*[cfLST]$/.test(args[index - 1] ?? ''));
  const server = ['L', 'S'].flatMap((letter) => {
    const value = flagValue(args.slice(0, start), letter);
    return value ? [`-${letter}`, value] : [];
  });
  const commands: string[][] = [[]];
  for (const arg of start < 0 ? [] : args.slice(start)) {
    if (arg !== ';') commands.at(-1)?.push(arg.replace(/;$/, ''));
    if (arg.endsWith(';')) commands.push([]);
  }
  return { server, commands };
}

/** Where a line types into tmux, and whether the same line starts that session. */
export function typingsIn(steps: Step[]): (Typing & { isNew: boolean })[] {
  const started = new Set<string | undefined>();
  return steps
    .filter(({ name }) => name === 'tmux')
    .flatMap((step) => {
      const { server, commands } = commandsOf(step.args);
      return commands.flatMap(([verb = '', ...words]) => {
        if (CREATES.test(verb)) started.add(flagValue(words, 's')).add(undefined);
        if (!TYPES.test(verb) || (verb.startsWith('pipe') && !words.some((word) => /^-\w*I/.test(word)))) return [];
        const target = flagValue(words, 't');
        return [{ server, target, step, isNew: started.has(target?.replace(/^=|[:.].*/g, '')) }];
      });
    });
}
