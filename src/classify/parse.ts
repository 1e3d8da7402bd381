import { type Command, commandTree } from './command-tree';
import { type Flag, findLongFlag } from './flag-table';
import { parseNopt } from './nopt';
import type { Pack } from './pack-format';

/** A command line, as its tool would read it. */
export interface Parsed {
  command: Command;
  /** Where the command words stand among the arguments, `unknownWord` included. */
  positions: number[];
  /** A word in the place of a command that the pack does not know. */
  unknownWord?: string;
  /** The flags in effect with their values, in order. A switch has none. */
  flags: Map<string, string[]>;
  /** The tool's own flags before the first command word, in order. */
  globals: { name: string; value?: string }[];
  /** Long flags that the pack does not list, where that is harmless. */
  unlistedFlags: string[];
  operands: string[];
  /** Flags that an abbreviation seemed to name, though it may stand for one that the pack does not list. */
  guessedFlags: string[];
  args: string[];
  /** The tool prints help or a version and does nothing else. */
  exits: boolean;
  /** Why the arguments could not be read. */
  problem?: string;
}

const SWITCH_ON = /^(1|t|T|true|TRUE|True)$/;
const SWITCH_OFF = /^(0|f|F|false|FALSE|False)$/;

export function parse(pack: Pack, args: string[]): Parsed {
  const start: Parsed = {
    command: commandTree(pack),
    positions: [],
    flags: new Map(),
    args,
    globals: [],
    unlistedFlags: [],
    guessedFlags: [],
    operands: [],
    exits: false,
  };
  return pack.nopt ? parseNopt(pack.nopt, start) : new Parser(start).run();
}

export function lastValue(parsed: Parsed, flag: string): string | undefined {
  return parsed.flags.get(flag)?.at(-1);
}

/** A word with a space is a value, unless it is `--name=value`. */
function isArgparseFlag(word: string): boolean {
  return /^-[^ ]+$|^--[^ =]+=|^-[a-zA-Z]/.test(word);
}

class Parser {
  private readonly args: string[];
  /** Positions of the arguments still to read, the next one last. */
  private readonly pending: number[];

  constructor(private readonly parsed: Parsed) {
    this.args = parsed.args;
    this.pending = [...this.args.keys()].reverse();
  }

  run(): Parsed {
    const { parsed, pending } = this;
    let flagsEnded = false;
    this.searchAhead();
    while (pending.length > 0 && !parsed.exits && !parsed.problem && parsed.unknownWord === undefined) {
      const position = pending.at(-1) ?? 0;
      const word = this.take() ?? '';
      const { syntax } = parsed.command;
      if (flagsEnded) parsed.operands.push(word);
      else if (word === '--' || syntax.endOfFlags?.includes(word)) flagsEnded = true;
      else if (this.isArgparse && !isArgparseFlag(word)) parsed.operands.push(word);
      else if (word.startsWith('--')) this.readLongFlag(word);
      else if (word.startsWith('-') && word !== '-') this.readShortFlags(word);
      else if (syntax.placement !== 'cobra' && parsed.operands.length === 0 && this.enter(position)) this.searchAhead();
      else {
        parsed.operands.push(word);
        flagsEnded = parsed.operands.length === Number(syntax.operandEndsFlags);
      }
    }
    parsed.exits ||= !parsed.problem && parsed.flags.has('help') && this.helpIsCertain;
    parsed.exits ||= this.endsInHelpWord;
    return parsed;
  }

  private get isArgparse(): boolean {
    return this.parsed.command.syntax.placement === 'argparse';
  }

  private get endsInHelpWord(): boolean {
    const { command, operands, flags } = this.parsed;
    if (operands.length === 0 || operands[0] !== command.syntax.helpWord) return false;
    const onlyGlobals = [...flags.keys()].every((name) => command.root.flags.spellings.has(`--${name}`));
    return !command.data.class || (operands.length === 1 && onlyGlobals && !this.args.includes('--'));
  }

  private peek(): string | undefined {
    return this.args[this.pending.at(-1) ?? -1];
  }

  private take(): string | undefined {
    return this.args[this.pending.pop() ?? -1];
  }

  /** Takes a word as the next command word, unless it is an operand of the command so far. */
  private enter(position: number): boolean {
    const { parsed } = this;
    const word = this.args[position] ?? '';
    if (word === parsed.command.syntax.helpWord) return false;
    const child = parsed.command.child(word);
    if (!child && parsed.command.data.class) return false;
    parsed.positions.push(position);
    if (child) parsed.command = child;
    else parsed.unknownWord = word;
    return true;
  }

  /** Cobra and argparse find the whole command first, and only then read the flags with that command's table. */
  private searchAhead(): void {
    const { parsed, pending } = this;
    while ((this.isArgparse || parsed.command.syntax.placement === 'cobra') && parsed.unknownWord === undefined) {
      const index = this.isArgparse ? this.nextArgparseWord() : this.nextCobraWord();
      if (index < 0 || !this.enter(pending[index] ?? 0)) return;
      pending.splice(index, 1);
    }
  }

  private nextCobraWord(): number {
    const { spellings } = this.parsed.command.flags;
    for (let index = this.pending.length - 1; index >= 0; index--) {
      const word = this.args[this.pending[index] ?? 0] ?? '';
      if (word === '--') break;
      if (word !== '' && !word.startsWith('-')) return index;
      const standsAlone = !word.includes('=') && (word.startsWith('--') || word.length === 2);
      if (standsAlone && (spellings.get(word)?.takes ?? 'value') === 'value') index--;
    }
    return -1;
  }

  private nextArgparseWord(): number {
    const { root, data } = this.parsed.command;
    for (let index = this.pending.length - 1; index >= 0; index--) {
      const word = this.args[this.pending[index] ?? 0] ?? '';
      if (!isArgparseFlag(word)) return index;
      const [typed = ''] = word.startsWith('--') ? word.split('=') : [word.slice(0, 2)];
      const flag = word === '--' ? undefined : findLongFlag(root.flags, typed, root.syntax);
      if (!flag && data.class) break;
      if (flag?.takes === 'value' && typed === word) index--;
    }
    return -1;
  }

  private readLongFlag(word: string): void {
    const { command } = this.parsed;
    const equals = word.indexOf('=');
    const typed = equals < 0 ? word : word.slice(0, equals);
    const joined = equals < 0 ? undefined : word.slice(equals + 1);
    const { flags, syntax, root } = command;
    const exact = flags.spellings.get(typed);
    const flag =
      exact ??
      (this.isArgparse ? findLongFlag(root.flags, typed, syntax) : undefined) ??
      findLongFlag(flags, typed, syntax);
    if (!flag) return this.unlisted(typed, joined);
    if (!exact && this.isArgparse && (flags.open || flag.exits)) this.parsed.guessedFlags.push(flag.name);
    this.record(flag, typed, joined);
  }

  private readShortFlags(word: string): void {
    const { flags, syntax } = this.parsed.command;
    for (let index = 1; index < word.length && !this.parsed.exits; index++) {
      const typed = `-${word[index]}`;
      const flag = flags.spellings.get(typed);
      const rest = word.slice(index + 1);
      if (!flag) return this.unlisted(typed, rest.replace(/^=/, '') || undefined);
      if ((syntax.switchValues || this.isArgparse) && /^=./s.test(rest)) return this.record(flag, typed, rest.slice(1));
      if (flag.takes !== 'nothing') return this.record(flag, typed, rest || undefined);
      this.record(flag, typed);
    }
  }

  private record(flag: Flag, typed: string, joined?: string): void {
    const { parsed } = this;
    if (flag.takes === 'nothing') return this.recordSwitch(flag, typed, joined);
    const isMissing = this.isArgparse && isArgparseFlag(this.peek() ?? '');
    const value = joined ?? (flag.takes === 'value' ? (isMissing ? undefined : this.take()) : '');
    if (value === undefined) return this.fail(`${typed} needs a value`);
    const values = parsed.flags.get(flag.name) ?? [];
    values.push(value);
    parsed.flags.set(flag.name, values);
    if (!parsed.command.parent) parsed.globals.push({ name: flag.name, value });
  }

  private recordSwitch(flag: Flag, typed: string, joined?: string): void {
    const { parsed } = this;
    const { switchValues } = parsed.command.syntax;
    const follows = switchValues === 'separate' && /^(true|false)$/.test(this.peek() ?? '');
    const value = joined ?? (follows ? this.take() : undefined);
    const off = SWITCH_OFF.test(value ?? '');
    if (value !== undefined && !(switchValues && (off || SWITCH_ON.test(value)))) {
      return this.fail(`${typed} does not take that value`);
    }
    for (const name of flag.name.split('+')) {
      if (off === flag.negated) parsed.flags.set(name, []);
      else parsed.flags.delete(name);
    }
    if (!parsed.command.parent) parsed.globals.push({ name: flag.name });
    parsed.exits ||= flag.exits && !parsed.guessedFlags.includes(flag.name);
  }

  private unlisted(typed: string, joined?: string): void {
    const { parsed } = this;
    if (this.helpIsCertain && parsed.command.syntax.helpFlags?.includes(typed)) parsed.exits = true;
    else if (this.lenient && this.isArgparse) this.recordUnlisted(typed.replace(/^--?/, ''), joined);
    else if (this.lenient && typed.startsWith('--')) parsed.unlistedFlags.push(typed.slice(2));
    else this.fail(`${typed} is not a flag that CmdWarden knows here`);
  }

  /** Its values are all the words up to the next flag. */
  private recordUnlisted(name: string, joined?: string): void {
    const values = this.parsed.flags.get(name) ?? [];
    if (joined !== undefined) values.push(joined);
    else while (!isArgparseFlag(this.peek() ?? '--')) values.push(this.take() ?? '');
    this.parsed.flags.set(name, values);
  }

  /** Among flags that are not listed, a help flag could be a value, so it counts only when it stands alone. */
  private get helpIsCertain(): boolean {
    const { command, guessedFlags } = this.parsed;
    if (this.isArgparse) return command.syntax.helpFlags !== undefined && !guessedFlags.includes('help');
    return !this.lenient || this.args.length - 2 === this.parsed.positions.at(-1);
  }

  private get lenient(): boolean {
    const { command } = this.parsed;
    return command.data.class === 'local' || command.flags.open;
  }

  private fail(problem: string): void {
    if (!this.lenient) this.parsed.problem = problem;
  }
}
