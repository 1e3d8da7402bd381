import type { Flag } from './flag-table';
import type { NoptData } from './pack-format';
import type { Parsed } from './parse';

const ENDS_FLAGS = /^-{2,}$/;

/** Fills `parsed` as npm reads a command line: all flags first, then the command from the words that remain. */
export function parseNopt(data: NoptData, parsed: Parsed): Parsed {
  const reader = new FlagReader(data, parsed);
  const words = reader.run();
  let count = 0;
  for (const word of words) {
    const child = parsed.command.child(word);
    if (!child && !parsed.command.data.class) parsed.unknownWord = word;
    if (!child) break;
    parsed.command = child;
    parsed.positions.push(count++);
  }
  parsed.operands = words.slice(count);
  const { spellings } = parsed.command.flags;
  parsed.exits = [...parsed.flags.keys()].some((name) => spellings.get(`--${name}`)?.exits);
  const {
    children,
    data: { class: commandClass },
  } = parsed.command;
  // The word after a command may be a command under it.
  const places = count + Math.min(children.size, 1);
  const doubt = reader.doubts.find(({ before, isFlag }) => before < places || (isFlag && commandClass !== 'local'));
  if (doubt) parsed.problem = `${doubt.typed} may take the next word, so the command cannot be told`;
  return parsed;
}

class FlagReader {
  /** Flags that may or may not take the word after them, with how many words came before each. */
  readonly doubts: { typed: string; before: number; isFlag: boolean }[] = [];
  private readonly words: string[] = [];
  /** The next one last. */
  private readonly pending: string[];
  private readonly flags: Map<string, Flag>;
  private readonly shorthands: Map<string, string>;

  constructor(
    private readonly data: NoptData,
    private readonly parsed: Parsed,
  ) {
    this.pending = parsed.args.toReversed();
    this.flags = new Map([...parsed.command.flags.spellings.values()].map((flag) => [flag.name, flag]));
    this.shorthands = new Map(Object.entries(data.shorthands));
  }

  run(): string[] {
    const { pending, words } = this;
    for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
      if (ENDS_FLAGS.test(word)) return words.concat(pending.reverse());
      if (!word.startsWith('-') || word === '-') words.push(word);
      else this.read(word);
    }
    return words;
  }

  /** `--a=b` is `--a b`, even for a switch, whose `b` is then a word of its own. */
  private read(word: string): void {
    const equals = word.indexOf('=');
    if (equals >= 0) this.pending.push(word.slice(equals + 1));
    const typed = equals < 0 ? word : word.slice(0, equals);
    const bare = typed.replace(/^-+/, '');
    const expansion = this.expand(bare);
    if (expansion) return expansion.reverse().forEach((part) => this.pending.push(part));

    const denials = /^(no-)*/i.exec(bare)?.[0].length ?? 0;
    const name = complete(bare.slice(denials), this.flags) ?? bare.slice(denials);
    const flag = this.flags.get(name);
    const isSwitch = denials > 0 || (flag ? flag.takes === 'nothing' : equals < 0);
    if (!isSwitch) return this.readValue(name, flag);
    if (flag?.takes !== 'nothing') this.doubt(typed, flag !== undefined);
    this.readSwitch(name, denials % 2 === 0);
  }

  private doubt(typed: string, mayTakeFlag: boolean): void {
    const next = this.pending.at(-1);
    if (next === undefined) return;
    const isFlag = next.startsWith('-');
    if (!isFlag || mayTakeFlag) this.doubts.push({ typed, before: this.words.length, isFlag });
  }

  private expand(bare: string): string[] | undefined {
    if (this.flags.has(bare)) return undefined;
    const letters = [...bare];
    const isCluster = !this.shorthands.has(bare) && letters.every((letter) => this.shorthands.has(letter));
    if (isCluster) return letters.flatMap((letter) => this.shorthands.get(letter)?.split(' ') ?? []);
    if (!this.shorthands.has(bare) && complete(bare, this.flags)) return undefined;
    return this.shorthands.get(complete(bare, this.shorthands) ?? '')?.split(' ');
  }

  private readSwitch(name: string, on: boolean): void {
    const { pending, parsed } = this;
    const { optionalValues } = this.data;
    const next = pending.at(-1) ?? '';
    const optional = Object.hasOwn(optionalValues, name) && new RegExp(optionalValues[name] ?? '', 's').test(next);
    if (next === 'true' || next === 'false' || optional) pending.pop();
    if (on !== (next === 'false')) parsed.flags.set(name, []);
    else parsed.flags.delete(name);
  }

  private readValue(name: string, flag: Flag | undefined): void {
    const next = this.pending.at(-1) ?? '--';
    const isLeft = ENDS_FLAGS.test(next) || (flag?.takes === 'joined value' && /^--?[^-]/.test(next));
    const values = this.parsed.flags.get(name) ?? [];
    values.push(isLeft ? '' : (this.pending.pop() ?? ''));
    this.parsed.flags.set(name, values);
  }
}

function complete(prefix: string, names: Map<string, unknown>): string | undefined {
  if (names.has(prefix)) return prefix;
  const matches = [...names.keys()].filter((name) => name.startsWith(prefix));
  return prefix !== '' && matches.length === 1 ? matches[0] : undefined;
}
